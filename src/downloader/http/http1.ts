// The only file that touches undici's private parts, which is why its version is pinned. The package's main file also
// loads fetch, WebSocket, caches and mocks, and takes three times as long as the client alone.
import type { Socket } from 'node:net';
import type { Client } from 'undici';
// @ts-expect-error: the file has no types of its own.
import UndiciClient from 'undici/lib/dispatcher/client.js';
// @ts-expect-error: the file has no types of its own.
import symbols from 'undici/lib/core/symbols.js';
import {
  type Connection,
  type Flight,
  headersOf,
  MAX_HEADER_BYTES,
  type Message,
  NotAccepted,
  type ResponseHandler,
} from './connection.js';
import { HeadRepair } from './head-repair.js';

/** What browsers forgive beyond the mends of `HeadRepair`: odd bytes in a header, and sloppy chunks. */
const LENIENCIES = ['headers', 'optional_cr_before_lf', 'spaces_after_chunk_size'];

interface Parser {
  ptr: number;
  llhttp: Record<string, (parser: number, isOn: 1) => void>;
}

/** HTTP/1.1 through undici, one request at a time. */
export class Http1Connection implements Connection {
  readonly version = 1;
  readonly #client: Client;
  readonly #repair = new HeadRepair();
  #isBusy = false;
  #isClosing = false;

  constructor(
    private readonly socket: Socket,
    readonly isPrivate: boolean,
    origin: string,
    private readonly onIdle: () => void,
  ) {
    let isHandedOver = false;
    this.#client = new (UndiciClient as typeof Client)(origin, {
      // Each exchange has one deadline of its own.
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveMaxTimeout: 30_000,
      maxHeaderSize: MAX_HEADER_BYTES,
      // undici asks for a second socket if the first has closed before a request was written.
      connect: (_, callback): void =>
        queueMicrotask(() => {
          if (isHandedOver || socket.destroyed) return callback(new NotAccepted(), null);
          isHandedOver = true;
          callback(null, socket);
          this.#relaxParser();
        }),
    });
  }

  get hasRoom(): boolean {
    return !this.#isBusy && !this.socket.destroyed;
  }

  send(message: Message, handler: ResponseHandler): Flight {
    let isOver = false;
    const flight: Flight = {
      resume: () => {},
      cancel: () => {
        if (isOver) return;
        isOver = true;
        this.#destroy();
      },
    };
    this.#isBusy = true;
    this.#client.dispatch(
      // Nothing is pipelined, so undici need not look for the next request when the head arrives.
      { ...message, blocking: false },
      {
        onConnect: () => {
          this.#repair.expectHead();
          handler.onSent();
        },
        onHeaders: (status, raw, resume) => {
          flight.resume = resume;
          if (!isOver) handler.onHeaders(status, headersOf(raw));
          return true;
        },
        onData: (chunk) => isOver || handler.onData(chunk),
        onComplete: () => {
          if (isOver) return;
          isOver = true;
          this.#isBusy = false;
          if (this.#isClosing) this.#destroy();
          else this.onIdle();
          handler.onComplete();
        },
        onError: (error) => {
          if (isOver) return;
          flight.cancel();
          handler.onError(error);
        },
      },
    );
    return flight;
  }

  close(): void {
    this.#isClosing = true;
    if (!this.#isBusy) this.#destroy();
  }

  #destroy(): void {
    this.#client.destroy(null, () => {});
    this.socket.destroy();
  }

  /** The parser's strictness guards proxies against smuggled messages, and a crawler passes none on. */
  #relaxParser(): void {
    const { socket } = this;
    const parser = Reflect.get(socket, (symbols as { kParser: symbol }).kParser) as Parser | undefined;
    for (const name of LENIENCIES) parser?.llhttp[`llhttp_set_lenient_${name}`](parser.ptr, 1);
    // undici pulls every byte with `read`.
    const read = socket.read.bind(socket);
    socket.read = (size): Buffer | null => {
      try {
        return this.#repair.pass(read(size) as Buffer | null);
      } catch (error) {
        socket.destroy(error as Error);
        return null;
      }
    };
  }
}
