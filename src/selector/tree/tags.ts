import { html } from 'parse5';
import { setOf } from './names.js';

/** How the standard treats a tag inside `<body>`, as far as the tree builder's short cuts care. */
export type Role = 'inline' | 'formatting' | 'block' | 'item' | 'other';

export interface Tag {
  name: string;
  id: html.TAG_ID;
  role: Role;
}

const ROLES: [Role, Set<string>][] = [
  ['inline', setOf('span sub sup var label abbr acronym bdi cite dfn ins del kbd mark picture q samp time video')],
  ['formatting', setOf('a b big code em font i s small strike strong tt u')],
  [
    'block',
    setOf(`address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer header
      hgroup main menu nav ol p search section summary ul`),
  ],
  // These need the full rules to open, but not to close.
  ['item', setOf('li dd dt h1 h2 h3 h4 h5 h6 pre button')],
];

/** The tag with this lower-case name. */
export function tagNamed(name: string): Tag {
  const id = html.getTagID(name);
  const role = ROLES.find(([, names]) => names.has(name))?.[0] ?? (id === html.TAG_ID.UNKNOWN ? 'inline' : 'other');
  return { name, id, role };
}

const COMMON = [...new Set([...Object.values<string>(html.TAG_NAMES), ...ROLES[0][1]])].filter((name) =>
  /^[a-z1-6]+$/.test(name),
);

/**
 * A trie of the common names, which finds a tag with no substring and no hash. The state after an ASCII character is
 * `TRIE[(state << 7) | code]`. Names start in state 1, and state 0 is a dead end.
 */
export const TRIE = new Uint16Array(512 << 7);

/** The tag whose name ends in each state of the trie. */
export const TAG_AT: (Tag | undefined)[] = [undefined, undefined];

for (const name of COMMON) {
  let state = 1;
  for (const letter of name) {
    const edge = (state << 7) | letter.charCodeAt(0);
    TRIE[edge] ||= TAG_AT.push(undefined) - 1;
    state = TRIE[(state << 7) | letter.toUpperCase().charCodeAt(0)] = TRIE[edge];
  }
  TAG_AT[state] = tagNamed(name);
}
