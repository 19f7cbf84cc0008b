import { now } from '../base/clock.js';
import { maskSecrets } from '../base/secrets.js';
import { FatalError } from '../core/errors.js';
import type { Task } from '../core/task.js';
import type { Visit } from './visit/visit.js';

export const WARN_AFTER = 20_000;
/** How long a crawl that is stopping waits for the user's code. */
export const GRACE = 10_000;
const LOOK_EVERY = 1000;

/** Names the visits that seem to hang, and gives them up once the crawl is stopping. */
export class Watchdog {
  static readonly #open = new Set<Watchdog>();
  readonly #warned = new WeakSet<Visit>();
  readonly #timer = setInterval(() => this.#look(), LOOK_EVERY).unref();
  #stoppedAt = Infinity;

  constructor(
    private readonly visits: ReadonlySet<Visit>,
    private readonly parts: { task: Task; outputs: { waitsForReader?: boolean } },
    private readonly abandon: (visit: Visit, ...failure: [error?: unknown]) => void,
  ) {
    if (Watchdog.#open.add(this).size === 1) process.on('beforeExit', Watchdog.#failAll);
  }

  beginGrace(): void {
    this.#stoppedAt = now();
  }

  close(): void {
    clearInterval(this.#timer);
    if (Watchdog.#open.delete(this) && Watchdog.#open.size === 0) process.off('beforeExit', Watchdog.#failAll);
  }

  /** Node has nothing left to do, so whatever a visit still waits for can never happen. */
  static readonly #failAll = (): void => {
    for (const watchdog of Watchdog.#open) {
      for (const visit of watchdog.visits) {
        const message = `${maskSecrets(visit.request.address.href)}: the ${visit.stage} waits for a promise that nothing will settle`;
        watchdog.abandon(visit, new FatalError('STALLED', message));
      }
    }
  };

  #look(): void {
    const time = now();
    for (const visit of this.visits) {
      if (visit.stage === 'pipeline' && this.parts.outputs.waitsForReader) visit.since = time;
      // A download has a deadline of its own, so only a middleware or a downloader that outlasts it hangs.
      const dueAt = visit.since + (visit.stage === 'download' ? this.parts.task.getSite().getTimeOut() : 0);
      if (time > Math.max(dueAt, this.#stoppedAt) + GRACE) {
        this.#warn(visit, 'so the crawl stops without it, and the page stays queued');
        this.abandon(visit);
      } else if (time > dueAt + WARN_AFTER && !this.#warned.has(visit)) {
        this.#warned.add(visit);
        this.#warn(visit, 'and the crawl waits for it');
      }
    }
  }

  #warn({ request, stage, since }: Visit, consequence: string): void {
    const url = maskSecrets(request.address.href);
    const message = `${url}: the ${stage} has not returned after ${Math.round((now() - since) / 1000)} s, ${consequence}`;
    this.parts.task.getLogger().warn(message, { url, code: 'STALLED' });
  }
}
