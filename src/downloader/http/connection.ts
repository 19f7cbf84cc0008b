import type { ResponseHeaders } from '../../core/page.js';
import { withoutTrailingBlanks } from '../../core/web/latin1.js';

export const MAX_HEADER_BYTES = 256 * 1024;

/** A request as it is written. Header names are in lower case. */
export interface Message {
  method: string;
  path: string;
  headers: Readonly<Record<string, string | string[]>>;
  body: Buffer | string | undefined;
}

/** Hears of one response. `onComplete` or `onError` comes last. */
export interface ResponseHandler {
  /** From now on the server may have the request. */
  onSent(): void;
  onHeaders(status: number, headers: ResponseHeaders): void;
  /** False pauses the body until `resume` is called. */
  onData(chunk: Buffer): boolean;
  onComplete(): void;
  /** Also gets whatever the methods above throw. */
  onError(error: unknown): void;
}

/** A request in flight. */
export interface Flight {
  resume(): void;
  /** Gives the request up. Its handler hears no more. */
  cancel(): void;
}

/** An open socket that speaks one version of HTTP. An idle one does not keep the process alive. */
export interface Connection {
  readonly version: 1 | 2;
  /** Whether the socket leads to a private address. */
  readonly isPrivate: boolean;
  /** Whether it can take a request now. */
  readonly hasRoom: boolean;
  /** Resolves once the server has said how many requests it takes at a time. Until then there is room for one. */
  readonly settled?: Promise<unknown>;
  send(message: Message, handler: ResponseHandler): Flight;
  /** Closes it once the requests in flight have ended. */
  close(): void;
}

/** The server is certain not to have acted on a request, which may therefore be sent again on another connection. */
export class NotAccepted extends Error {
  readonly code = 'ECONNRESET';

  constructor() {
    super('the server did not accept the request');
  }
}

/** Reads a list of names and values. Values are Latin-1, as in Node's own client, so that no byte is lost. */
export function headersOf(raw: readonly (Buffer | string)[]): ResponseHeaders {
  const headers: Record<string, string | string[]> = {};
  for (let i = 0; i < raw.length; i += 2) {
    const name = raw[i].toString('latin1').toLowerCase();
    if (name.startsWith(':')) continue;
    const value = withoutTrailingBlanks(raw[i + 1].toString('latin1'));
    const earlier = Object.hasOwn(headers, name) ? headers[name] : undefined;
    if (Array.isArray(earlier)) earlier.push(value);
    else headers[name] = earlier === undefined ? value : [earlier, value];
  }
  return headers;
}
