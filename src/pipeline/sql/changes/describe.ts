import { diffArrays } from 'diff';
import { toText } from '../../json-line.js';
import type { Change } from './changes-table.js';

/** A line of a change's description. Its text is as it was crawled, and may hold control characters. */
export interface ChangeLine {
  /** The line's part in the description, by which a display can indent and colour it. */
  kind: 'heading' | 'field' | 'removed' | 'added' | 'context';
  /** The line, with no line end. */
  text: string;
}

const LINE_WIDTH = 100;
/** Past this many differing lines, finding the least difference takes long and helps nobody. */
const MAX_EDITS = 1000;
const SHORT_LINES = 12;
const SHORT_WIDTH = 300;

/** A heading, and then the fields: those that differ, or for a row that is new or gone the start of each. */
export function describe({ change, key, before, after }: Change): ChangeLine[] {
  const parts = Object.entries(key).map(([name, value]) => (name === 'url' ? shown(value) : `${name}=${shown(value)}`));
  const lines: ChangeLine[] = [{ kind: 'heading', text: `${change} ${parts.join(' ')}` }];
  for (const [name, value] of Object.entries(after ?? before ?? {})) {
    if (before && after) for (const line of differenceIn(name, shown(before[name]), shown(value))) lines.push(line);
    else if (value !== null && !Object.hasOwn(key, name))
      lines.push({ kind: 'context', text: `${name}: ${cut(shown(value).replace(/\s+/g, ' '), LINE_WIDTH)}` });
  }
  return lines;
}

/** The first lines of a description, each cut to a length that a crawl's state can keep. */
export function shortened(lines: readonly ChangeLine[]): ChangeLine[] {
  const kept = lines.slice(0, SHORT_LINES).map(({ kind, text }) => ({ kind, text: cut(text, SHORT_WIDTH) }));
  return lines.length > SHORT_LINES ? [...kept, { kind: 'context', text: '…' }] : kept;
}

function differenceIn(name: string, before: string, after: string): ChangeLine[] {
  if (before === after) return [];
  if (before.length + after.length <= LINE_WIDTH && !(before + after).includes('\n'))
    return [{ kind: 'field', text: `${name}: ${before} → ${after}` }];
  const [olds, news] = [linesOf(before), linesOf(after)];
  const parts = diffArrays(olds, news, { maxEditLength: MAX_EDITS }) ?? [
    { value: olds, added: false, removed: true },
    { value: news, added: true, removed: false },
  ];
  const lines = parts.flatMap(({ value, added, removed }, nth): ChangeLine[] => {
    if (added || removed) return value.map((text) => ({ kind: added ? 'added' : 'removed', text }));
    // One line that is the same is kept on each side of a difference.
    const [first, last] = [nth > 0 ? [value[0]] : [], nth < parts.length - 1 ? [value.at(-1)!] : []];
    const kept = value.length <= first.length + last.length ? value : [...first, '…', ...last];
    return kept.map((text) => ({ kind: 'context', text: cut(text, LINE_WIDTH) }));
  });
  return [{ kind: 'field', text: `${name}:` }, ...lines];
}

/** A long line, such as a paragraph or a whole page's text, is compared sentence by sentence. */
function linesOf(text: string): string[] {
  return text.split('\n').flatMap((line) => (line.length > LINE_WIDTH ? line.split(/(?<=[.!?] |[。！？])/) : line));
}

function shown(value: unknown): string {
  return value === '' ? '""' : toText(value ?? null, '');
}

function cut(text: string, width: number): string {
  return text.length > width ? `${text.slice(0, width - 1).toWellFormed()}…` : text;
}
