/** For bytes that were read as Latin-1. `trimEnd` would also take the byte A0, with which many UTF-8 characters end. */
export function withoutTrailingBlanks(text: string): string {
  let end = text.length;
  while (end > 0 && text.charCodeAt(end - 1) <= 0x20) end--;
  return text.slice(0, end);
}
