import { CacheBudget } from '../../base/cache-budget.js';
import { detach } from '../../base/detach.js';

// A shape is a URL without its scheme, in which `#` stands for a number, `*` for a name, and `**` for the rest of a long
// path: example.com/#/#/*/, example.com/index.php?title=*&action=edit. Stored counters are named after shapes.

const MOST_SEGMENTS = 5;
const MOST_PARAMETERS = 6;
const NUMBER = /^\d[\d.-]*$/;
const WORD = /^[a-z]{1,20}$/i;
/** A folder's name, as opposed to an id or a title. */
const FOLDER = /^[a-z.~][a-z_.:-]{0,39}$/i;
const SCRIPT = /^[a-z_-]{1,30}\.(?:php|cgi|pl|aspx?|jsp|do|action|cfm)$/i;
const EXTENSION = /\.[a-z]{2,5}$/i;
/** As in Category:Weaving. */
const NAMESPACE = /^[A-Z][A-Za-z_]{1,19}(?::|%3A)/;
const VIEW =
  /^(?:edit|history|revisions?|diff|raw|blame|source|print|pdf|export|amp|embed|feed|rss|reply|share|report|login|delete|new)$/;
/** Parameters whose value says what kind of page it is, and not which one. */
const ACTION = /^(?:\w*action|act|a|do|op|cmd|task|mode|view|tab|format|module|controller|route|func|option)$/i;

const shapes = new Map<string, string>();
const budget = new CacheBudget();

/** The shape of an absolute URL. */
export function shapeOf(url: string): string {
  let shape = shapes.get(url);
  if (shape !== undefined) budget.hit();
  else {
    if (budget.overflowsWith(url.length)) shapes.clear();
    shapes.set(detach(url), (shape = workOut(url)));
  }
  return shape;
}

/** A regular expression, as `--deny` takes it, that finds the URLs of a shape. */
export function patternOf(shape: string): string {
  const [path, query] = shape.replace(/[.+^$|\\()[\]{}]/g, '\\$&').split('?');
  const pathPattern = path.replace(/\*\*|[*#]/g, (mark) => ({ '**': '[^?]*', '*': '[^/?]+' })[mark] ?? '[0-9.-]+');
  if (query === undefined) return `${pathPattern}$`;
  return `${pathPattern}\\?${query.replace(/\*$/, '').replaceAll('*', '.*')}`;
}

/** Whether a parameter says what kind of page it is. */
export function isAction(name: string): boolean {
  return ACTION.test(name);
}

/** Whether a path segment says what to do with the thing that the rest of the path names. */
export function isView(segment: string): boolean {
  return VIEW.test(segment);
}

function workOut(url: string): string {
  const [, host = '', path = '', query = ''] = /^\w+:\/\/([^/?#]*)\/?([^?#]*)\??([^#]*)/.exec(url) ?? [];
  const parameters = query === '' ? [] : [...new Set(query.split(/[&;]/, 50).map(parameterShape))];
  const hasAction = parameters.some((parameter) => !parameter.endsWith('*'));
  const queryShape = parameters.slice(0, MOST_PARAMETERS).join('&');
  return `${host}/${pathShape(path, query !== '' && !hasAction)}${query && `?${queryShape}`}`;
}

/** `isFiltered` says that the query picks from what the path names, as in /search?q=silk. */
function pathShape(path: string, isFiltered: boolean): string {
  const segments = path.split('/', MOST_SEGMENTS + 2);
  const slash = segments.at(-1) === '' && segments.pop() === '' && segments.length > 0 ? '/' : '';
  const last = segments.length - 1;
  const endsInView = last > 0 && VIEW.test(segments[last]);
  const shaped = segments.slice(0, MOST_SEGMENTS).map((segment, at) => {
    if (NUMBER.test(segment)) return '#';
    if (segment === '' || SCRIPT.test(segment)) return segment;
    if (at < last) {
      const isTitle =
        at === 0
          ? endsInView && last === 1 && segment.includes('-')
          : segment.includes('-') || (endsInView && at === last - 1);
      return FOLDER.test(segment) && !isTitle ? segment : '*';
    }
    const isFixed = at === 0 ? isFiltered : endsInView || (/\d/.test(segments[at - 1]) && !NUMBER.test(segments[0]));
    return isFixed && WORD.test(segment) ? segment : nameShape(segment) + (EXTENSION.exec(segment)?.[0] ?? '');
  });
  return shaped.join('/') + (last >= MOST_SEGMENTS ? '/**' : slash);
}

function parameterShape(pair: string): string {
  const [name, value] = pair.split('=', 2);
  // Names can vary as values do: f[3], or a bare id.
  const shownName = /^[\w.%[\]-]{1,40}$/.test(name)
    ? name.replace(/%[\da-f]{2}|\d+/gi, (part) => (part[0] === '%' ? part : '*'))
    : '*';
  if (value === undefined) return WORD.test(name) ? name : '*';
  return `${shownName}=${isAction(name) && /^[a-z_./-]{1,30}$/i.test(value) ? value : nameShape(value)}`;
}

function nameShape(name: string): string {
  return `${NAMESPACE.exec(name)?.[0] ?? ''}*`;
}
