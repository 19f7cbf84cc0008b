import { setTimeout as sleep } from 'node:timers/promises';
import type { Page as PlaywrightPage, Request as PlaywrightRequest } from 'playwright-core';
import type { TabNetwork } from './tab-network.js';

/** A page whose work cannot be followed, such as an interval's or a worker's, is read after this long with no request. */
const QUIET_TIME = 500;
/** A timer of up to this long is waited for. */
const SHORT_TIMER = 1000;
const POLL_TIME = 40;

const PENDING = "Symbol.for('silkline.pending')";

/**
 * Runs in each document before its own scripts. It defines a function that lets the page draw a frame, and then tells
 * when its last short timer is due, and whether it may be at work in some other way.
 */
export const WATCH_TIMERS = `(() => {
  const { setTimeout, requestAnimationFrame } = window;
  const now = performance.now.bind(performance);
  const timers = new Map();
  let calls = 0;
  let hasUnseenWork = false;
  const watch = (owner, names, note) => {
    for (const name of names.filter((name) => owner?.[name])) {
      const noted = (result, args) => (note(result, args), result);
      owner[name] = new Proxy(owner[name], {
        apply: (target, self, args) => noted(Reflect.apply(target, self, args), args),
        construct: (target, args, kind) => noted(Reflect.construct(target, args, kind), args),
      });
    }
  };
  const noteTimer = (repeats) => (id, [, written]) => {
    const delay = Number(written) || 0;
    if (delay <= ${SHORT_TIMER}) timers.set(id, { due: now() + delay, repeats });
    if (delay < ${POLL_TIME}) calls++;
  };
  watch(window, ['setTimeout'], noteTimer(false));
  watch(window, ['setInterval'], noteTimer(true));
  watch(window, ['clearTimeout', 'clearInterval'], (_, [id]) => timers.delete(id));
  watch(window, ['requestAnimationFrame'], () => calls++);
  watch(MessagePort.prototype, ['postMessage'], () => calls++);
  addEventListener('message', () => calls++);
  window.navigation?.addEventListener('navigate', ({ destination }) => (hasUnseenWork ||= !destination.sameDocument));
  for (const [owner, ...names] of [
    [window, 'Worker', 'SharedWorker', 'FileReader', 'DecompressionStream', 'requestIdleCallback'],
    [IDBFactory.prototype, 'open'],
    [WebAssembly, 'compile', 'compileStreaming', 'instantiate', 'instantiateStreaming'],
    [window.SubtleCrypto?.prototype, 'digest', 'decrypt', 'deriveKey', 'importKey'],
    [window.CacheStorage?.prototype, 'open', 'match'],
    [window.Scheduler?.prototype, 'postTask', 'yield'],
  ]) watch(owner, names, () => (hasUnseenWork = true));

  Object.defineProperty(window, ${PENDING}, { value: async () => {
    const callsBefore = calls;
    await new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 250)));
    // Timers that are due by now run before this one.
    const checkedAt = now();
    await new Promise((resolve) => setTimeout(resolve, 1));
    let timer = 0;
    for (const [id, { due, repeats }] of timers) {
      if (due > checkedAt) timer = Math.max(timer, due - checkedAt);
      else if (!repeats) timers.delete(id);
    }
    const isBusy = hasUnseenWork || calls > callsBefore || timers.size > 0 || window.length > 0 ||
      document.readyState !== 'complete' || document.getAnimations().some(({ playState }) => playState === 'running');
    return { timer, isBusy };
  } });
})()`;

/** Tells when a tab has nothing more to do, from its requests and its timers. */
export class Settling {
  /** The page's own view of its requests. It knows of one before it is paused, and until its body has been read. */
  readonly #open = new Set<PlaywrightRequest>();
  #changes = 0;

  constructor(
    private readonly page: PlaywrightPage,
    private readonly network: TabNetwork,
  ) {
    page.on('request', this.#onStart).on('requestfinished', this.#onEnd).on('requestfailed', this.#onEnd);
  }

  /** Resolves to true once the page has settled, or to false at the time `until`, by `performance.now()`. */
  async wait(until: number): Promise<boolean> {
    const { network } = this;
    const startedAt = performance.now();
    let hasWaitedForTimer = false;
    const left = (): number => until - performance.now();
    while (left() > 0) {
      if (network.loading.length > 0) {
        await network.nextAnswer(left());
        hasWaitedForTimer = false;
        continue;
      }
      const changes = this.#changes;
      const isQuiet = performance.now() - Math.max(startedAt, network.lastActiveAt) >= QUIET_TIME;
      const { timer, isBusy } = await this.#pending();
      if (network.loading.length > 0 || this.#changes !== changes) continue;
      if (!isQuiet && (isBusy || this.#open.size > 0)) await sleep(Math.min(timer || POLL_TIME, POLL_TIME));
      else if (!isQuiet || timer === 0 || hasWaitedForTimer) return true;
      else {
        // Only once, or a page that sets timer after timer would never be read.
        hasWaitedForTimer = true;
        await sleep(Math.min(timer, Math.max(0, left())));
      }
    }
    return false;
  }

  close(): void {
    this.page.off('request', this.#onStart).off('requestfinished', this.#onEnd).off('requestfailed', this.#onEnd);
  }

  async #pending(): Promise<{ timer: number; isBusy: boolean }> {
    try {
      return await this.page.evaluate(`window[${PENDING}]?.() ?? { timer: 0, isBusy: true }`);
    } catch (error) {
      if (this.page.isClosed()) throw error;
      // The document was replaced while it was asked.
      this.#changes++;
      await sleep(POLL_TIME);
      return { timer: 0, isBusy: true };
    }
  }

  readonly #onStart = (request: PlaywrightRequest): void => {
    if (['image', 'media', 'font'].includes(request.resourceType())) return;
    this.#changes++;
    this.#open.add(request);
  };

  readonly #onEnd = (request: PlaywrightRequest): void => {
    if (this.#open.delete(request)) this.#changes++;
  };
}
