import { addAbortListener } from 'node:events';
import { Readable } from 'node:stream';
import { now } from '../../base/clock.js';
import type { PageInit, ResponseHeaders } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Site } from '../../core/site.js';
import type { Address } from '../../core/web/address.js';
import { isAccepted } from '../../core/web/status.js';
import { finishInBatch } from './batch.js';
import { type Connection, type Flight, type Message, NotAccepted, type ResponseHandler } from './connection.js';
import { codingsOf, decode, decodeOnPool, decodeStream } from './content-coding.js';
import { isForwarded, type Route } from './dialer.js';
import { downloadError, Fault, timedOut, tooLarge } from './faults.js';
import type { Pool } from './pool.js';
import { listingOf } from '../../core/web/listing.js';

/** A compressed body up to this size is decoded in one call, which is much quicker than a stream. */
const SMALL_BODY = 2 ** 20;
/** How often a request that the server did not accept is sent again at once. The last time is on HTTP/1.1. */
const MAX_RESENDS = 3;
const EMPTY = Buffer.alloc(0);

/** One request as axios has shaped it. */
export interface HttpRequest extends Omit<Message, 'path'> {
  request: Request;
  site: Site;
  address: Address;
  route: Route;
  timeout: number;
  timeoutMessage: string | undefined;
  maxContentLength: number;
  decompress: boolean;
  signals: (AbortSignal | undefined)[];
}

export type HttpResponse = PageInit & { status: number; headers: ResponseHeaders };

/** Sends one request and reads its response, within the deadline and the size limit. */
export function exchange(http: HttpRequest, pool: Pool): Promise<HttpResponse> {
  return new Promise((resolve, reject) => new Exchange(http, pool, resolve, reject).start());
}

class Exchange implements ResponseHandler {
  /** Undefined before the request is on a connection, and once the response has come. */
  #flight: Flight | undefined;
  #dialling: AbortController | undefined;
  #deadline: NodeJS.Timeout | undefined;
  #abortListeners: (Disposable | undefined)[] = [];
  #isOver = false;
  #failure: unknown;
  #resends = 0;
  /** Undefined while the request cannot have reached the server. */
  #sentAt: number | undefined;
  #isPrivate = false;
  #response: HttpResponse | undefined;
  readonly #received = { status: 0, bytes: 0 };
  #codings: string[] | undefined;
  #limit = 0;
  #toFile = false;
  /** The body so far, until it is read as a stream. */
  readonly #chunks: Buffer[] = [];
  #stream: Readable | undefined;

  constructor(
    private readonly http: HttpRequest,
    private readonly pool: Pool,
    private readonly resolve: (response: HttpResponse) => void,
    private readonly reject: (error: Error) => void,
  ) {}

  start(): void {
    const { timeout, timeoutMessage, signals } = this.http;
    this.#deadline = setTimeout(
      () => this.onError(timeoutMessage ? new Fault('TIMEOUT', timeoutMessage) : timedOut(timeout)),
      timeout,
    );
    this.#abortListeners = signals.map(
      (signal) => signal && addAbortListener(signal, () => this.onError(new Fault('ABORTED', 'it was aborted'))),
    );
    this.#send();
  }

  onSent(): void {
    this.#sentAt = now();
  }

  onHeaders(status: number, headers: ResponseHeaders): void {
    const { request, site, method, route, maxContentLength } = this.http;
    const proxy = route.proxy?.toString();
    if (status === 407 && isForwarded(route)) {
      this.#sentAt = undefined;
      throw new Fault('PROXY_FAILED', `the proxy ${proxy} answered 407: check its user name and password`);
    }
    const received = this.#received;
    received.status = status;
    this.#response = {
      status,
      headers,
      body: EMPTY,
      sentAt: this.#sentAt,
      privateAddress: this.#isPrivate,
      proxy,
      received,
    };
    if (method === 'HEAD' || status === 204 || status === 304) return;
    const firstBytes = request.transfer?.firstBytes;
    const isPartial = firstBytes !== undefined;
    this.#codings = this.http.decompress ? codingsOf(headers['content-encoding']) : undefined;
    this.#toFile = request.data.saveTo !== undefined && isAccepted(status, request, site.settings);
    const allowed = this.#toFile ? site.settings.maxFileSize : site.settings.maxPageSize;
    this.#limit = firstBytes ?? Math.min(Math.max(allowed, listingOf(request).roomFor ?? 0), maxContentLength);
    if (!isPartial && Number(headers['content-length']) > this.#limit) throw this.#tooLarge();
    if (isPartial || this.#toFile) this.#startStream();
  }

  onData(chunk: Buffer): boolean {
    const size = (this.#received.bytes += chunk.length);
    if (size > this.#limit && this.http.request.transfer?.firstBytes === undefined) throw this.#tooLarge();
    if (this.#stream) return this.#stream.push(chunk);
    this.#chunks.push(chunk);
    if (this.#codings && size > SMALL_BODY) this.#startStream();
    return true;
  }

  onComplete(): void {
    this.#flight = undefined;
    if (this.#stream) return void this.#stream.push(null);
    this.#end();
    const chunks = this.#chunks.splice(0);
    const raw = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    const finish = (decoded?: Buffer): void => finishInBatch(() => this.#finishWhole(raw, decoded));
    const pending = this.#codings && decodeOnPool(raw, this.#codings, this.#limit);
    if (pending) void pending.then(finish);
    else finish();
  }

  onError(error: unknown): void {
    const { request, site, address, route } = this.http;
    if (error instanceof NotAccepted && !this.#isOver) {
      this.#sentAt = undefined;
      if (++this.#resends === MAX_RESENDS) this.pool.distrust(route);
      if (this.#resends <= MAX_RESENDS) return queueMicrotask(() => this.#send());
    }
    const failure = downloadError(address.href, (this.#failure ??= error), this.#sentAt === undefined);
    if (this.#flight && ['TIMEOUT', 'CONNECTION_RESET'].includes(failure.code)) this.pool.distrust(route);
    this.#end();
    // A stream's reader reports the failure, once it has removed its half-written file.
    if (this.#stream) return void this.#stream.destroy();
    const response = this.#response;
    // A redirect or an error status says all that matters in its head.
    if (response && response.status >= 300 && !isAccepted(response.status, request, site.settings)) {
      this.resolve(response);
    } else this.reject(failure);
  }

  /**
   * A server may close a kept connection just as a request leaves, and nothing then tells whether it acted on it. So a
   * request that may not be repeated gets a new connection.
   */
  #send(mayWait = true): void {
    if (this.#isOver) return;
    const { request, route } = this.http;
    if (request.isIdempotent()) {
      const connection = this.pool.reuse(route);
      if (connection) return this.#sendOn(connection);
      const handshake = mayWait && this.pool.handshake(route);
      if (handshake) return void handshake.then(() => this.#send(false));
    }
    this.#dialling = new AbortController();
    this.pool.open(route, this.#dialling.signal).then(
      (connection) => (this.#isOver ? connection.close() : this.#sendOn(connection)),
      (error: unknown) => this.onError(error),
    );
  }

  #sendOn(connection: Connection): void {
    const { address, route, method, body } = this.http;
    const forwarded = isForwarded(route);
    const credentials = forwarded && route.proxy?.authorization;
    const headers = credentials ? { ...this.http.headers, 'proxy-authorization': credentials } : this.http.headers;
    const path = forwarded ? address.href : address.href.slice(address.origin.href.length);
    this.#dialling = undefined;
    this.#isPrivate = connection.isPrivate;
    try {
      this.#flight = connection.send({ method, path, headers, body }, this);
    } catch (error) {
      this.onError(error);
    }
  }

  #end(): void {
    this.#isOver = true;
    clearTimeout(this.#deadline);
    for (const listener of this.#abortListeners) listener?.[Symbol.dispose]();
    this.#dialling?.abort();
    this.#flight?.cancel();
    this.#flight = undefined;
  }

  /** Returns the size of the body. */
  #finishWhole(raw: Buffer, decoded: Buffer | undefined): number {
    try {
      const body = decoded ?? (this.#codings && raw.length > 0 ? decode(raw, this.#codings, this.#limit) : raw);
      this.resolve(Object.assign(this.#response!, { body }));
      return body.length;
    } catch {
      // The stream either forgives the body or names what is wrong with it.
      this.#chunks.push(raw);
      this.#startStream().push(null);
      return 0;
    }
  }

  #startStream(): Readable {
    const stream = (this.#stream = new Readable({ read: () => this.#flight?.resume(), highWaterMark: 256 * 1024 }));
    for (const chunk of this.#chunks.splice(0)) stream.push(chunk);
    this.#consume(stream)
      .finally(() => (this.#stream = undefined))
      .then(
        (content) => {
          this.#end();
          this.resolve({ ...this.#response!, ...content });
        },
        (error: unknown) => this.onError(error),
      );
    return stream;
  }

  async #consume(raw: AsyncIterable<Buffer>): Promise<PageInit> {
    const codings = this.#codings ?? [];
    if (!this.#toFile) {
      const chunks: Buffer[] = [];
      for await (const chunk of this.#limited(decodeStream(raw, codings))) chunks.push(chunk);
      return { body: Buffer.concat(chunks) };
    }
    const { fileNameFor, saveFile } = await import('./save-file.js');
    const { request } = this.http;
    const name = fileNameFor(request, this.#response!.headers);
    const content = decodeStream(raw, codings, { keepsGzip: /\.(?:t?gz|svgz)$/.test(name) });
    return { file: await saveFile(this.#limited(content), request.data.saveTo!, name) };
  }

  async *#limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let room = this.#limit;
    for await (const chunk of chunks) {
      if (chunk.length > room) {
        if (this.http.request.transfer?.firstBytes === undefined) throw this.#tooLarge();
        return yield chunk.subarray(0, room);
      }
      room -= chunk.length;
      yield chunk;
    }
  }

  #tooLarge(): Fault {
    if (this.#limit !== this.http.maxContentLength) {
      return tooLarge(this.#limit, this.#toFile ? 'setMaxFileSize' : 'setMaxPageSize');
    }
    return new Fault('TOO_LARGE', `the body is larger than axios's maxContentLength, ${this.#limit} bytes`);
  }
}
