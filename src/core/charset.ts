import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';

/** Browsers obey a meta tag that comes well after the standard's first kilobyte. */
const SEARCHED_BYTES = 32_768;
const CHUNK = 256;

/** The charset of a body, by the HTML standard's order: byte order mark, `forced`, the header, a meta tag, `otherwise`. */
export function charsetOf(
  bytes: Uint8Array,
  contentType: string,
  forced: string | undefined,
  otherwise: string,
): string {
  const sniffer = new Sniffer({
    userEncoding: forced,
    transportLayerEncodingLabel: /;\s*charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType)?.[1],
    defaultEncoding: otherwise,
    // A meta tag that is quoted in JSON means nothing.
    maxBytes: contentType.includes('json') ? 4 : SEARCHED_BYTES,
  });
  // In chunks, since the sniffer reads on after it has its answer.
  let from = 0;
  do sniffer.write(bytes.subarray(from, (from += CHUNK)));
  while (sniffer.resultType === ResultType.DEFAULT && from < Math.min(bytes.length, SEARCHED_BYTES));
  return sniffer.encoding;
}
