/** Java's POSIX classes, as the inside of a character class. */
const POSIX: Record<string, string> = {
  Lower: 'a-z',
  Upper: 'A-Z',
  ASCII: '\\x00-\\x7f',
  Alpha: 'a-zA-Z',
  Digit: '0-9',
  Alnum: 'a-zA-Z0-9',
  Punct: '!-\\/:-@\\[-`\\{-~',
  Graph: '!-~',
  Print: ' -~',
  Blank: ' \\t',
  Cntrl: '\\x00-\\x1f\\x7f',
  XDigit: '0-9a-fA-F',
  Space: ' \\t-\\r',
  InCJKUnifiedIdeographs: '\\u4e00-\\u9fff',
  InCJK_UNIFIED_IDEOGRAPHS: '\\u4e00-\\u9fff',
};

const ESCAPES: Record<string, string> = {
  A: '(?<![^])',
  z: '(?![^])',
  Z: '(?=\\r?\\n?(?![^]))',
  R: '(?:\\r\\n|[\\n-\\r\\x85\\u2028\\u2029])',
  e: '\\x1b',
  a: '\\x07',
};
const HORIZONTAL_SPACE = '\\t\\p{Zs}';

const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pPxu]\{[^}]*\}|\\[pP][A-Z]|\\k<\w+>|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\\.|\(\?[a-zA-Z]*(?:-[a-zA-Z]+)?[):]|\(\?(?:<\w+>|<?[=!]|>)|\{\d+(?:,\d*)?\}|&&|./gsu;

function literal(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
}

function characterClass(members: string, isNegated: boolean, inClass: boolean): string {
  if (inClass && isNegated) throw new Error('a negated named class cannot stand inside [...]');
  return inClass ? members : `[${isNegated ? '^' : ''}${members}]`;
}

function translateEscape(token: string, inClass: boolean): string {
  const letter = token[1];
  if (letter === 'Q') return literal(token.slice(2).replace(/\\E$/, ''));
  if (letter === 'x' && token[2] === '{') return `\\u${token.slice(2)}`;
  if (letter === 'h' || letter === 'H') return characterClass(HORIZONTAL_SPACE, letter === 'H', inClass);
  if (letter !== 'p' && letter !== 'P')
    return ESCAPES[letter] ?? (/[a-z\d]/i.test(letter) ? token : literal(token.slice(1)));
  const name = token.slice(2).replace(/[{}]/g, '');
  if (Object.hasOwn(POSIX, name)) return characterClass(POSIX[name], letter === 'P', inClass);
  const bare = name.replace(/^I[sn](?=[A-Z])/, '');
  const isScript =
    bare !== name && bare.length > 2 && !/^(Alphabetic|Letter|Lowercase|Uppercase|Punctuation)$/.test(bare);
  return `\\${letter}{${isScript ? 'Script=' : ''}${bare}}`;
}

/** Applies a group such as `(?i-s)` to a set of flags. */
function withFlags(flags: string, group: string): string {
  const [on, off = ''] = group.slice(2, -1).split('-');
  const unknown = /[^imsxud]/.exec(on + off);
  if (unknown) throw new Error(`the flag (?${unknown[0]}) is not supported`);
  return (flags + on).replace(/./g, (flag) => (off.includes(flag) ? '' : flag));
}

/** A piece of the translated pattern, and whether it ignores case, if that can matter to it. */
interface Piece {
  text: string;
  ignoresCase?: boolean;
}

/** JavaScript has one case flag for a whole pattern, so a piece that differs spells out both cases. */
function inBothCases(text: string): string {
  if (!text.startsWith('[')) return /^\p{L}$/u.test(text) ? `[${text.toLowerCase()}${text.toUpperCase()}]` : text;
  const letters =
    text.replace(/\\[pPu]\{[^}]*\}|\\u.{4}|\\x..|\\./g, ' ').match(/[a-z]-[a-z]|[A-Z]-[A-Z]|\p{L}/gu) ?? [];
  const added = letters.map((run) => run.toLowerCase() + run.toUpperCase()).join('');
  return `${text.slice(0, -1).replace(/(?<!\\)-$/, '\\-')}${added}]`;
}

/** Reads the tokens of a character class, whose `[` has been taken. */
function translateClass(tokens: string[]): string {
  let text = tokens.at(-1) === '^' ? `[${tokens.pop()}` : '[';
  let afterSet = false;
  for (let token = tokens.pop(), isFirst = true; token !== undefined; token = tokens.pop(), isFirst = false) {
    if (token === ']' && (!isFirst || text === '[^')) return `${text}]`;
    if (token === '&&' && tokens.at(-1) === '[') {
      tokens.pop();
      const other = translateClass(tokens);
      if (tokens.pop() === ']') return `(?:(?=${other})${text}])`;
      break;
    }
    const isSet = /^\\[dswhp]/i;
    if (token === '-' && (afterSet || isSet.test(tokens.at(-1) ?? ''))) text += '\\-';
    else if (token.startsWith('\\')) text += translateEscape(token, true);
    else text += token === ']' ? '\\]' : token;
    afterSet = isSet.test(token);
  }
  throw new Error('a [ is never closed');
}

/** Compiles a pattern written for Java or for JavaScript. `defaults` are the flags that its `(?i)` and kin change. */
export function compileJavaPattern(pattern: string, defaults: string): RegExp {
  const tokens = (pattern.match(TOKEN) ?? []).reverse();
  const pieces: Piece[] = [];
  const outer: string[] = [];
  let flags = defaults;
  let afterQuantifier = false;
  for (let token = tokens.pop(); token !== undefined; token = tokens.pop()) {
    let text = token;
    if (flags.includes('x') && /^[\s#]$/.test(token)) {
      if (token === '#') tokens.length = Math.max(tokens.lastIndexOf('\n'), 0);
      continue;
    }
    if (token === '(?>' || (token === '+' && afterQuantifier)) {
      throw new Error('atomic groups and possessive quantifiers are not supported; use the plain form');
    }
    if (token.startsWith('(')) {
      if (!token.endsWith(')')) outer.push(flags);
      if (/[):]$/.test(token)) {
        flags = withFlags(flags, token);
        text = token.endsWith(':') ? '(?:' : '';
      }
    } else if (token === ')') flags = outer.pop() ?? flags;
    else if (token === '[') text = translateClass(tokens);
    else if (token === '.' && flags.includes('s')) text = '[^]';
    else if (token === '^' && flags.includes('m')) text = '(?<!.)';
    else if (token === '$' && flags.includes('m')) text = '(?!.)';
    else if (token.length > 1 && token.startsWith('\\')) text = translateEscape(token, false);
    else if (/^[{}\]]$/.test(token)) text = `\\${token}`;
    afterQuantifier = /^([*+?]|\{.+\})$/.test(token);
    pieces.push({ text, ignoresCase: /^(\p{L}|\[|\\[Qpk\d].*)$/u.test(token) ? flags.includes('i') : undefined });
  }
  const isExact = pieces.some(({ ignoresCase }) => ignoresCase === false);
  const source = pieces.map(({ text, ignoresCase }) => (isExact && ignoresCase ? inBothCases(text) : text)).join('');
  try {
    return new RegExp(source, isExact || !pieces.some(({ ignoresCase }) => ignoresCase) ? 'gu' : 'giu');
  } catch (cause) {
    // The engine's message quotes the translation, which the user never wrote.
    throw new Error((cause as Error).message.replace(/^.*: /s, '').toLowerCase(), { cause });
  }
}
