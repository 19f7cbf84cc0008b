import { attributeOf, type Element } from '../../tree/nodes.js';
import { type Declared, linesOf } from './declared.js';
import type { SiteTest } from './title.js';
import { type Nearby, ownLine, type Surroundings, textsOf } from './visible.js';

const AUTHOR_METAS = 'author article:author dcterms.creator parsely-author sailthru.author byl'.split(' ');
const AUTHOR_LABEL = /author(?!i[sz]|ing\b|ity)|byline|username/i;
const PROFILE = /\/(?:authors?|autor(?:en)?|auteurs?)\/./;
const BY =
  /^(?:(?:(?:written|posted|published|submitted|started|words|story|recipe) )?by|authors?|(?:(?:erstellt|eingestellt|geschrieben|veröffentlicht) )?von|(?:(?:écrit|publié) )?par|(?:(?:escrito|publicado) )?por|autor(?:in)?|作者|著者|بقلم)(?:\s*[:：]\s*|\s+|$)/iu;
const NOT_A_NAME =
  /\d{4}|^\d\S* |[:?!©]|^(?:about|authors?|sign|log|login|get|view|follow|updated|published|last|reviewed|edited|username|via|home)\b|\b(?:post(?:s|ed)?|author|by)\b| (?:from|of|de)$/i;
const JOINER = /^(?:,|,? ?(?:and|&|und|et|y))$/;
const LONGEST_NAMES = 120;

/** A byline's names, or undefined if it is an address or a sentence. */
function namesIn(byline: string | undefined): string | undefined {
  const names = byline
    ?.slice(0, 1000)
    .replace(BY, '')
    .split(/ ?[|•·⋅]| [–—-] | on (?=\w+ \d|\d)| (?:published|updated|posted)\b/i)[0]
    .replace(/^[ ,]+|[ ,]$/g, '');
  return names && names.length <= LONGEST_NAMES && !/^https?:|^www\.|^\/|^\P{L}*$/u.test(names) ? names : undefined;
}

/** The first name in an element, and those joined to it. What follows in another element is a job title or a date. */
function namesShownIn(element: Element): string | undefined {
  const texts = linesOf(textsOf(element));
  if (texts.join(' ').length > LONGEST_NAMES) return undefined;
  const signed = texts.findIndex((text) => BY.test(text));
  const rest = texts.slice(Math.max(0, signed));
  const first = rest.findIndex((text) => (namesIn(text)?.length ?? 0) > 1);
  const names: string[] = [];
  for (let i = first; i >= 0 && i < rest.length; i += 2) {
    const name = namesIn(rest[i]);
    // "By signing up" is a sentence.
    if (name === undefined || name.split(' ').length > 5 || NOT_A_NAME.test(name) || /^\p{Ll}\S* /u.test(name)) break;
    names.push(name);
    if (!JOINER.test(rest[i + 1] ?? '')) break;
  }
  return names.join(', ') || undefined;
}

function shownAuthor(nearby: Iterable<Nearby>): string | undefined {
  for (const { element, label, isClose } of nearby) {
    const line = isClose ? ownLine(element) : '';
    const isProfile = element.name === 'a' && PROFILE.test(attributeOf(element, 'href') ?? '');
    const isSigned = BY.test(line);
    if (!isProfile && !isSigned && !AUTHOR_LABEL.test(label)) continue;
    // A "By" that stands alone has its name beside it.
    const names =
      namesShownIn(element) ?? (isSigned && !namesIn(line) ? namesShownIn(element.parent as Element) : undefined);
    if (names !== undefined) return names;
  }
  return undefined;
}

/** The declared authors, or those of the byline. The site itself counts only if no one else signs the page. */
export function findAuthor(declared: Declared, nearby: Surroundings, isSite: SiteTest): string | undefined {
  const [label] = declared.metas('twitter:label1');
  const stated = [
    declared.property('author'),
    declared.repeatedMeta('dc.creator'),
    // A citation has the family name first, which a list joined by commas cannot show.
    declared.repeatedMeta('citation_author').map((name) => name.replace(/^([^,]+), ([^,]+)$/, '$2 $1')),
    ...declared.metas(...AUTHOR_METAS).map((value) => [value]),
    BY.test(label ?? '') ? declared.metas('twitter:data1') : [],
  ].flatMap((values) => [...new Set(values.flatMap((value) => namesIn(value) ?? []))].join(', ') || []);
  return (
    stated.find((names) => !isSite(names)) ?? shownAuthor(stated.length > 0 ? nearby.close : nearby.all()) ?? stated[0]
  );
}
