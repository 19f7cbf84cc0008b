import { StateError } from '../../core/errors.js';
import type { RequestData } from '../../core/request-data.js';
import { Request } from '../../core/request.js';

const KEY_LENGTH = 24;

/** The requests that one worker has leased. */
export class LeasedRequests {
  /** The JSON that each came as, by key. */
  readonly #held = new Map<string, string>();
  #unstarted: Request[] = [];
  #isClosed = false;

  get isEmpty(): boolean {
    return this.#held.size === 0;
  }

  /** How many wait for a thread. */
  get unstarted(): number {
    return this.#unstarted.length;
  }

  /** Whether the worker may lease more. */
  get isOpen(): boolean {
    return !this.#isClosed || this.isEmpty;
  }

  /** Takes a poll's requests, each as its key, `r` for a revisit or else `o`, its depth and its JSON. */
  add(texts: readonly string[], isAlone: boolean): readonly Request[] {
    const requests = texts.map((text) => {
      const jsonAt = text.indexOf('{');
      const json = text.slice(jsonAt);
      const request = new Request(JSON.parse(json) as RequestData);
      request.key = text.slice(0, KEY_LENGTH);
      request.revisit = text[KEY_LENGTH] === 'r';
      request.data.extras.depth = Number(text.slice(KEY_LENGTH + 1, jsonAt));
      this.#held.set(request.key, json);
      return request;
    });
    if (requests.length > 0) this.#isClosed = isAlone;
    this.#unstarted.push(...requests);
    return requests;
  }

  next(): Request | undefined {
    return this.#unstarted.shift();
  }

  /** Takes out a host's requests that wait for a thread. They are still held. */
  withdraw(host: string): Request[] {
    const isOf = (request: Request): boolean => request.address.origin.host === host;
    const withdrawn = this.#unstarted.filter(isOf);
    this.#unstarted = this.#unstarted.filter((request) => !isOf(request));
    return withdrawn;
  }

  /** Throws unless the request is held. */
  jsonOf(request: Request): string {
    const json = this.#held.get(request.key);
    if (json !== undefined) return json;
    throw new StateError('NOT_POLLED', `${request.getUrl()} was not handed out by this scheduler's poll`);
  }

  remove(request: Request): void {
    this.jsonOf(request);
    this.#held.delete(request.key);
  }

  /**
   * The lease has ended. Nothing is leased until every request that was begun under it has ended too, so that Redis
   * cannot take a late acknowledgement for that of a new lease on the same request.
   */
  lapse(): void {
    for (const request of this.#unstarted.splice(0)) this.#held.delete(request.key);
    this.#isClosed = true;
  }
}
