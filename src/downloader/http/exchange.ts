import { addAbortListener } from 'node:events';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Dispatcher } from 'undici';
import type { Address } from '../../core/web/address.js';
import { now } from '../../base/clock.js';
import type { PageInit, ResponseHeaders } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Site } from '../../core/site.js';
import { isAccepted } from '../../core/web/status.js';
import type { Connection, Connections } from './connections.js';
import { codingsOf, decode, decodeStream } from './content-coding.js';
import { isForwarded, type Route } from './dialer.js';
import { codeOf, downloadError, Fault, timedOut, tooLarge } from './faults.js';
import { headersOf } from './response-headers.js';
import { apart, together } from './together.js';

/** A compressed body up to this size is decoded in one call, which is much quicker than a stream. */
const SMALL_BODY = 256 * 1024;
const EMPTY = Buffer.alloc(0);

/** One request as it goes on the wire, after any interceptors. */
export interface Call extends Route {
  address: Address;
  method: string;
  /** Under lower-case names. */
  headers: Readonly<Record<string, string | string[]>>;
  body: Buffer | string | undefined;
  timeOut: number;
  request: Request;
  site: Site;
}

export type Reply = PageInit & { status: number; headers: ResponseHeaders };

/** Sends one request and reads its answer, within the deadline and the size limit. */
export function exchange(call: Call, connections: Connections): Promise<Reply> {
  return new Promise((resolve, reject) => new Exchange(call, connections, resolve, reject).send());
}

class Exchange implements Dispatcher.DispatchHandler {
  /** Undefined once it has been given back or destroyed. */
  #connection: Connection | undefined;
  #deadline: NodeJS.Timeout | undefined;
  #abortListener: Disposable | undefined;
  #failure: unknown;
  #sentAt = 0;
  #reply: Reply | undefined;
  #codings: string[] | undefined;
  #limit = 0;
  #toFile = false;
  /** With `either`, the body is kept as it came, and a large compressed one is also decoded as it arrives. */
  #mode: 'whole' | 'stream' | 'either' = 'either';
  readonly #chunks: Buffer[] = [];
  #size = 0;
  #stream: Readable | undefined;
  #resume = (): void => {};

  constructor(
    private readonly call: Call,
    private readonly connections: Connections,
    private readonly resolve: (reply: Reply) => void,
    private readonly reject: (error: Error) => void,
  ) {}

  send(): void {
    const { call } = this;
    const { href, origin } = call.address;
    const forwarded = isForwarded(call);
    const credentials = forwarded && call.proxy?.authorization;
    const headers = credentials ? { ...call.headers, 'proxy-authorization': credentials } : call.headers;
    const path = forwarded ? href : href.slice(origin.href.length);
    this.#connection = this.connections.take(call);
    this.#deadline = setTimeout(() => this.onError(timedOut(call.timeOut)), call.timeOut);
    const signal = call.request.transfer?.signal;
    if (signal) {
      this.#abortListener = addAbortListener(signal, () => this.onError(signal.reason));
    }
    // Nothing is pipelined behind it, so undici need not look for the next request when the head arrives.
    this.#connection.client.dispatch({ path, method: call.method, headers, body: call.body, blocking: false }, this);
  }

  onConnect(): void {
    this.#sentAt = now();
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void): boolean {
    if (status < 200 || !this.#connection) return true;
    const { request, site, method, proxy } = this.call;
    if (status === 407 && isForwarded(this.call)) {
      throw new Fault('PROXY_FAILED', `the proxy ${String(proxy)} answered 407: check its user name and password`);
    }
    const headers = headersOf(raw);
    const privateAddress = this.#connection.isPrivate;
    this.#reply = { status, headers, body: EMPTY, site, sentAt: this.#sentAt, privateAddress };
    if (method === 'HEAD' || status === 204 || status === 304) return true;
    const firstBytes = request.transfer?.firstBytes;
    const isPartial = firstBytes !== undefined;
    this.#resume = resume;
    this.#codings = codingsOf(headers['content-encoding']);
    this.#toFile = request.data.saveTo !== undefined && isAccepted(status, request, site.settings);
    const allowed = this.#toFile ? site.settings.maxFileSize : site.settings.maxPageSize;
    this.#limit = isPartial ? firstBytes : Math.max(allowed, request.data.roomFor ?? 0);
    if (!isPartial && Number(headers['content-length']) > this.#limit) throw this.#tooLarge();
    if (isPartial || this.#toFile) {
      this.#mode = 'stream';
      this.#startStream();
    }
    return true;
  }

  onData(chunk: Buffer): boolean {
    if (this.#mode !== 'stream') {
      this.#chunks.push(chunk);
      this.#size += chunk.length;
      if (this.#size > this.#limit) throw this.#tooLarge();
    }
    if (this.#stream) return this.#stream.push(chunk);
    if (this.#mode === 'either' && this.#codings && this.#size > SMALL_BODY) this.#startStream();
    return true;
  }

  onComplete(): void {
    if (!this.#connection) return;
    this.connections.giveBack(this.#connection);
    this.#connection = undefined;
    if (this.#stream) this.#stream.push(null);
    else this.#finishWhole();
  }

  /** undici also calls this with whatever the methods above throw. */
  onError(error: unknown): void {
    this.#failure ??= error;
    this.#end();
    // A stream's reader reports the failure, once it has removed its half-written file.
    if (this.#stream) return void this.#stream.destroy();
    const { request, site, address } = this.call;
    const reply = this.#reply;
    // A redirect or an error status says all that matters in its head.
    if (reply && reply.status >= 300 && !isAccepted(reply.status, request, site.settings)) this.resolve(reply);
    else this.reject(downloadError(address.href, this.#failure));
  }

  #end(): void {
    const connection = this.#connection;
    this.#connection = undefined;
    clearTimeout(this.#deadline);
    this.#abortListener?.[Symbol.dispose]();
    connection?.destroy();
  }

  #finishWhole(): void {
    const raw = this.#chunks.length === 1 ? this.#chunks[0] : Buffer.concat(this.#chunks, this.#size);
    this.#end();
    if (!this.#codings) return this.#finish(raw);
    decode(raw, this.#codings, this.#limit).then(
      (body) => (body ? this.#finish(body) : this.onError(this.#tooLarge())),
      (error: unknown) => this.onError(error),
    );
  }

  #finish(body: Buffer): void {
    const reply = this.#reply as Reply;
    reply.body = body;
    (reply.status < 400 ? together : apart)(() => this.resolve(reply));
  }

  #startStream(): void {
    const stream = (this.#stream = new Readable({ read: () => this.#resume(), highWaterMark: 256 * 1024 }));
    for (const chunk of this.#chunks) stream.push(chunk);
    this.#consume(this.#limited(this.#codings ? decodeStream(stream, this.#codings) : stream))
      .finally(() => (this.#stream = undefined))
      .then(
        (content) => {
          this.#end();
          this.resolve({ ...(this.#reply as Reply), ...content });
        },
        (error: unknown) => {
          if (this.#failure || this.#mode === 'stream' || codeOf(error) !== 'BAD_ENCODING') throw error;
          // The decoder of whole bodies forgives more.
          this.#mode = 'whole';
          if (this.#connection) this.#resume();
          else this.#finishWhole();
        },
      )
      .catch((error: unknown) => this.onError(error));
  }

  async #consume(chunks: AsyncIterable<Buffer>): Promise<PageInit> {
    if (!this.#toFile) return { body: await buffer(chunks) };
    const { saveFile } = await import('./save-file.js');
    return { file: await saveFile(chunks, this.call.request, (this.#reply as Reply).headers) };
  }

  async *#limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let room = this.#limit;
    for await (const chunk of chunks) {
      if (chunk.length > room) {
        if (this.call.request.transfer?.firstBytes === undefined) throw this.#tooLarge();
        return yield chunk.subarray(0, room);
      }
      room -= chunk.length;
      yield chunk;
    }
  }

  #tooLarge(): Fault {
    return tooLarge(this.#limit, this.#toFile ? 'setMaxFileSize' : 'setMaxPageSize');
  }
}
