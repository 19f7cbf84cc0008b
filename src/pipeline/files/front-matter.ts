import type { Fields } from '../../core/result-items.js';
import { toJson } from '../json-line.js';

/** A key that every YAML reader takes as this text without quotes. */
const PLAIN_KEY = /^(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w-]*$/i;
/** JSON may hold these as they are, but YAML forbids them or reads them as line ends. */
const NEEDS_ESCAPE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** The fields as YAML front matter. Each value is one line of JSON, so no crawled text can end the block or add a key. */
export function frontMatterOf(fields: Fields): string {
  const lines = Object.entries(fields).map(
    ([name, value]) => `${PLAIN_KEY.test(name) ? name : JSON.stringify(name)}: ${toJson(value, name)}\n`,
  );
  const escaped = lines
    .join('')
    .replace(NEEDS_ESCAPE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `---\n${escaped}---\n`;
}
