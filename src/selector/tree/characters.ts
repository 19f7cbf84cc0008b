import { decodeHTML } from 'entities/decode';

/** Line ends become `\n` as each piece of the source is read, since rewriting a whole page takes as long as parsing it. */
export function withNewlines(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

/** A piece of the source other than ordinary text, which alone keeps its NULs. */
export function literalText(text: string): string {
  return withNewlines(text.includes('\0') ? text.replaceAll('\0', '\uFFFD') : text);
}

/** A piece of the source with its character references decoded. */
export function decodedText(written: string): string {
  const text = withNewlines(written);
  return text.includes('&') ? decodeHTML(text) : text;
}
