import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import type { Socket } from 'node:net';
import {
  type Connection,
  type Flight,
  headersOf,
  MAX_HEADER_BYTES,
  type Message,
  NotAccepted,
  type ResponseHandler,
} from './connection.js';
import { Fault } from './faults.js';

const IDLE_TIMEOUT = 30_000;
/** How many bytes may be on their way, for a stream and for the connection. The standard's 64 KiB idles a long line. */
const STREAM_WINDOW = 2 ** 20;
const CONNECTION_WINDOW = 2 ** 24;
const MAX_STREAMS = 100;
const ONLY_IN_HTTP1 = new Set([
  'host',
  'connection',
  'keep-alive',
  'proxy-connection',
  'te',
  'transfer-encoding',
  'upgrade',
]);

/**
 * HTTP/2 through Node's own client. undici's `allowH2` fails the tests: a GOAWAY cuts off the responses in flight, and
 * a stream that is reset half way passes for a whole page.
 */
export class Http2Connection implements Connection {
  readonly version = 2;
  readonly settled: Promise<unknown>;
  readonly #session: ClientHttp2Session;
  #streams = 0;
  #maxStreams = 1;
  /** From a GOAWAY: the server has acted on no later stream. */
  #lastStream = Infinity;
  #isClosing = false;

  constructor(
    private readonly socket: Socket,
    readonly isPrivate: boolean,
    private readonly origin: string,
    private readonly onIdle: () => void,
  ) {
    const session = (this.#session = connect(origin, {
      createConnection: () => socket,
      maxHeaderListPairs: 4096,
      maxSessionMemory: 64,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW, maxHeaderListSize: MAX_HEADER_BYTES },
    }));
    session
      .on('connect', () => session.destroyed || session.setLocalWindowSize(CONNECTION_WINDOW))
      .on('remoteSettings', ({ maxConcurrentStreams = MAX_STREAMS }) => {
        this.#maxStreams = Math.min(maxConcurrentStreams, MAX_STREAMS);
      })
      .on('goaway', (_code, lastStream) => {
        this.#lastStream = lastStream;
        this.#isClosing = true;
      })
      // Each stream reports the failure of its session.
      .on('error', () => {})
      .setTimeout(IDLE_TIMEOUT, () => this.close());
    this.settled = new Promise((resolve) => session.once('remoteSettings', resolve).once('close', resolve));
  }

  get hasRoom(): boolean {
    return this.#streams < this.#maxStreams && !this.#isClosing && !this.#session.closed && !this.#session.destroyed;
  }

  send({ method, path, headers, body }: Message, handler: ResponseHandler): Flight {
    const fields = Object.fromEntries(Object.entries(headers).filter(([name]) => !ONLY_IN_HTTP1.has(name)));
    if (body !== undefined) fields['content-length'] = String(Buffer.byteLength(body));
    const authority = String(headers.host ?? this.origin.slice(this.origin.indexOf('//') + 2));
    let stream: ClientHttp2Stream;
    try {
      if (!this.hasRoom) throw new NotAccepted();
      stream = this.#session.request(
        { ':method': method, ':authority': authority, ':path': path, ...fields },
        { endStream: body === undefined },
      );
    } catch (error) {
      if (this.#streams === 0) this.#rest();
      throw error instanceof TypeError ? new Fault('BAD_REQUEST', 'the request cannot be sent as it is', error) : error;
    }
    if (body !== undefined) stream.end(body);
    if (this.#streams++ === 0) this.#session.ref();
    handler.onSent();
    return this.#receive(stream, handler);
  }

  close(): void {
    this.#isClosing = true;
    if (this.#streams === 0) this.#rest();
  }

  #receive(stream: ClientHttp2Stream, handler: ResponseHandler): Flight {
    let isOver = false;
    let hasHead = false;
    let isWhole = false;
    let failure: Error | undefined;
    const finish = (report?: () => void): void => {
      if (isOver) return;
      isOver = true;
      if (!stream.closed && !(isWhole && stream.writableFinished)) stream.close(constants.NGHTTP2_CANCEL);
      stream.resume();
      if (--this.#streams === 0) this.#rest();
      report?.();
    };
    const deliver = (step: () => unknown): void => {
      try {
        if (!isOver) step();
      } catch (error) {
        finish(() => handler.onError(error));
      }
    };
    // Node emits 'end' after a reset too, if its code is NO_ERROR. Only a real end is pushed while the stream is open.
    const push = stream.push.bind(stream);
    stream.push = (chunk): boolean => {
      if (chunk === null && !stream.closed && !stream.destroyed) isWhole = true;
      return push(chunk);
    };
    stream
      .on('response', (headers, _flags, raw?: string[]) => {
        hasHead = true;
        deliver(() => handler.onHeaders(Number(headers[':status']), headersOf(raw ?? [])));
        // Only now, since Node reports the head a tick late, and a flowing stream's data at once.
        stream.on('data', (chunk: Buffer) => deliver(() => handler.onData(chunk) || stream.pause()));
      })
      .on('end', () => isWhole && hasHead && finish(() => handler.onComplete()))
      .on('error', (error) => (failure = error))
      .on('close', () => {
        const isRefused = stream.rstCode === constants.NGHTTP2_REFUSED_STREAM || (stream.id ?? 0) > this.#lastStream;
        const reset = (): Fault =>
          new Fault('CONNECTION_RESET', 'the stream was closed before the whole answer had come', failure);
        finish(() => handler.onError(isRefused && !hasHead ? new NotAccepted() : reset()));
      });
    return { resume: () => void stream.resume(), cancel: () => finish() };
  }

  #rest(): void {
    this.#session.unref();
    if (!this.#isClosing) return this.onIdle();
    // Later, since this may be running inside a callback of the session. A graceful close would wait on a dead peer.
    setImmediate(() => {
      this.#session.destroy();
      this.socket.destroy();
    });
  }
}
