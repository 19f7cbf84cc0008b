import { decodeHTML } from 'entities/decode';

/** NUL is replaced everywhere but in ordinary text. */
export function withoutNull(text: string): string {
  return text.includes('\0') ? text.replaceAll('\0', '\uFFFD') : text;
}

/** Text with its character references decoded. */
export function decodedText(text: string): string {
  return text.includes('&') ? decodeHTML(text) : text;
}
