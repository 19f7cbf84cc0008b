import { MAX_HEADER_BYTES } from './connection.js';
import { Fault } from './faults.js';

/** Most heads need no repair: a final status, plain header lines, and at most one that frames the body, plainly. */
const PLAIN_LINES = String.raw`(?:(?!content-length|transfer-encoding)[\w-]+:.*\r\n)*`;
const SOUND_HEAD = new RegExp(
  String.raw`^HTTP/1\.1 [2-5]\d\d .*\r\n${PLAIN_LINES}(?:(?:content-length: \d+|transfer-encoding: chunked)\r\n${PLAIN_LINES})?\r\n$`,
  'i',
);
const STATUS_LINE = /^[^]{0,4}?HTTP\/(?:(1\.0)|[\d.]*) +(\d{3})/i;
const HEADER_LINE = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:([^]*)/;

/** Rewrites the head of an HTTP/1 response as Chromium reads it, for slips that no setting of the parser forgives. */
export class HeadRepair {
  /** The start of a head that is still arriving. Undefined during a body. */
  #held: Buffer | undefined;

  expectHead(): void {
    this.#held = Buffer.alloc(0);
  }

  /** Takes the next bytes from a socket, and returns those that the parser may now have. */
  pass(chunk: Buffer | null): Buffer | null {
    if (!chunk || !this.#held) return chunk;
    const bytes = this.#held.length === 0 ? chunk : Buffer.concat([this.#held, chunk]);
    const end = endOfHead(bytes);
    if ((end ?? bytes.length) > MAX_HEADER_BYTES) throw new Fault('TOO_LARGE', "the answer's headers are too long");
    this.#held = end === undefined ? bytes : undefined;
    if (end === undefined) {
      if (bytes.length > 8 && !/HTTP\//i.test(bytes.toString('latin1', 0, 9))) throw notHttp();
      return null;
    }
    const head = bytes.toString('latin1', 0, end);
    if (head.startsWith('HTTP') && SOUND_HEAD.test(head)) return bytes;
    const [, oldVersion, status] = STATUS_LINE.exec(head) ?? [];
    if (!status) throw notHttp();
    if (status.startsWith('1')) {
      this.expectHead();
      return this.pass(bytes.subarray(end));
    }
    const mended = `HTTP/${oldVersion ?? '1.1'} ${status} \r\n${mend(head.slice(head.indexOf('\n', 'HTTP'.length)))}\r\n`;
    return Buffer.concat([Buffer.from(mended, 'latin1'), bytes.subarray(end)]);
  }
}

function endOfHead(bytes: Buffer): number | undefined {
  for (let at = bytes.indexOf(0x0a, 'HTTP'.length); at >= 0; at = bytes.indexOf(0x0a, at + 1)) {
    if (bytes[at + 1] === 0x0a) return at + 2;
    if (bytes[at + 1] === 0x0d && bytes[at + 2] === 0x0a) return at + 3;
  }
  return undefined;
}

/** Unfolds the header lines, and drops those that are no header or that would frame the body a second time. */
function mend(lines: string): string {
  const isChunked = /^transfer-encoding[ \t]*:.*\bchunked/im.test(lines);
  let length: string | undefined;
  let mended = '';
  for (const line of lines.replace(/\r?\n[ \t]+/g, ' ').split(/[\r\n]+/)) {
    const [, name, value] = HEADER_LINE.exec(line) ?? [];
    const known = name?.toLowerCase();
    if (known === 'content-length') {
      if (isChunked) continue;
      for (const each of value.split(',').map((text) => text.trim())) {
        if (length !== undefined && each !== length)
          throw new Fault('BAD_RESPONSE', 'its Content-Length headers differ');
        if (length === undefined && /^\d+$/.test(each)) mended += `${name}: ${each}\r\n`;
        length = each;
      }
    } else if (known && (isChunked || known !== 'transfer-encoding')) mended += `${name}:${value}\r\n`;
  }
  return mended;
}

function notHttp(): Fault {
  return new Fault('BAD_RESPONSE', 'the answer is not valid HTTP');
}
