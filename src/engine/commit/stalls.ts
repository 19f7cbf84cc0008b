import { maskSecrets } from '../../base/secrets.js';
import { isPromise, type MaybePromise } from '../../core/contracts.js';
import { FatalError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { GRACE, WARN_AFTER } from '../watchdog.js';

/** A pipeline had not returned from a call some time after the crawl was told to stop. */
export class StalledError extends FatalError {
  constructor(message: string) {
    super('STALLED', message);
  }
}

/** Warns of a pipeline's call that takes long, and gives it up once the crawl is stopping. `Watchdog` does so for visits. */
export class StallWatch {
  constructor(
    private readonly stopping: AbortSignal,
    private readonly logger: Logger,
  ) {}

  /** `describe` names the call, and `url` is that of a page which waits for it. */
  async watch<T>(call: MaybePromise<T>, describe: () => string, url?: string): Promise<T> {
    if (!isPromise(call)) return call;
    const startedAt = performance.now();
    const warn = (consequence: string): string => {
      const seconds = Math.round((performance.now() - startedAt) / 1000);
      const message = maskSecrets(
        `${url ? `${url}: ` : ''}${describe()} has not returned after ${seconds} s, ${consequence}`,
      );
      this.logger.warn(message, { url: url && maskSecrets(url), code: 'STALLED' });
      return message;
    };
    let warning: string | undefined;
    // An interval, since it also keeps Node from exiting silently when the call waits for nothing.
    const reminder = setInterval(() => (warning ??= warn('and the crawl waits for it')), WARN_AFTER);
    let deadline: NodeJS.Timeout | undefined;
    let beginGrace!: () => void;
    const givenUp = new Promise<never>((_, reject) => {
      beginGrace = (): void => {
        deadline = setTimeout(() => reject(new StalledError(warn('so the crawl stops without it'))), GRACE);
      };
    });
    if (this.stopping.aborted) beginGrace();
    this.stopping.addEventListener('abort', beginGrace);
    try {
      return await Promise.race([call, givenUp]);
    } finally {
      clearInterval(reminder);
      clearTimeout(deadline);
      this.stopping.removeEventListener('abort', beginGrace);
    }
  }
}
