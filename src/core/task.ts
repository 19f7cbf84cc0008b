import { randomUUID } from 'node:crypto';
import { CookieJar } from './web/cookie-jar.js';
import { createLogger, type Logger } from './logger.js';
import { Site } from './site.js';

/** One pass over a site. It spans every restart and every worker, until the state is started afresh. */
export interface Run {
  id: string;
  /** Milliseconds since the epoch. */
  startedAt: number;
  /** Where the state lives: in this process, in a file cache, or in a store that other workers share. */
  state: 'memory' | 'file' | 'shared';
  /** Whether an earlier process had begun this run. */
  resumed: boolean;
  /** Whether this run replaces an earlier one. Checkpoints are then the old run's, and only identify its outputs. */
  startsOver: boolean;
}

/** A run that begins now. */
export function newRun(state: Run['state']): Run {
  return { id: randomUUID(), startedAt: Date.now(), state, resumed: false, startsOver: false };
}

/** What every component is told about the crawl that calls it. Build one by hand to test a component alone. */
export class Task {
  readonly #site: Site;
  readonly #uuid: string;
  readonly #logger: Logger;
  readonly #cookies = new CookieJar();
  #run = newRun('memory');

  constructor({
    site = Site.me(),
    uuid = '',
    logger = createLogger(),
  }: { site?: Site; uuid?: string; logger?: Logger } = {}) {
    this.#site = site;
    this.#uuid = uuid;
    this.#logger = logger;
  }

  /** The crawl's name: `spider.setUUID`, else the Site's domain, else the first start URL's host. */
  getUUID(): string {
    return this.#uuid;
  }

  getSite(): Site {
    return this.#site;
  }

  getLogger(): Logger {
    return this.#logger;
  }

  getCookies(): CookieJar {
    return this.#cookies;
  }

  getRun(): Run {
    return this.#run;
  }

  /** Called once the scheduler has opened, before any pipeline does. */
  setRun(run: Run): void {
    this.#run = run;
  }
}
