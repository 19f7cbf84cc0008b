import { MAX_HEADER_BYTES } from './connection.js';
import { Fault } from './faults.js';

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
    if (bytes.length >= 'HTTP/1.1 200 OK'.length && !/HTTP\//i.test(bytes.toString('latin1', 0, 9))) throw notHttp();
    const end = endOfHead(bytes);
    if ((end ?? bytes.length) > MAX_HEADER_BYTES) throw new Fault('TOO_LARGE', "the answer's headers are too long");
    this.#held = end === undefined ? bytes : undefined;
    if (end === undefined) return null;
    const head = bytes.toString('latin1', 0, end);
    const [, oldVersion, status] = STATUS_LINE.exec(head) ?? [];
    if (!status) throw notHttp();
    if (status.startsWith('1')) {
      this.expectHead();
      return this.pass(bytes.subarray(end));
    }
    const line = head.slice(0, head.indexOf('\n') + 1);
    const start = `HTTP/${oldVersion ?? '1.1'} ${status} `;
    const mended = `${line.startsWith(start) && line.endsWith('\r\n') ? line : `${start}\r\n`}${mend(head.slice(line.length))}\r\n`;
    return mended === head ? bytes : Buffer.concat([Buffer.from(mended, 'latin1'), bytes.subarray(end)]);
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
