import { messageOf } from '../base/errors.js';
import { maskSecrets } from '../base/secrets.js';
import type { SpiderListener } from '../core/contracts.js';
import type { PageError } from '../core/errors.js';
import type { LogFields, Logger } from '../core/logger.js';
import type { Request } from '../core/request.js';
import { addCount } from '../core/stats.js';

const WARNINGS_OF_A_KIND = 3;

/** Tells the listeners and the log how requests ended. An event that keeps repeating drops to the debug level. */
export class Reporter {
  /** Pages that this process has delivered. */
  pages = 0;
  readonly #logged = new Map<string, number>();

  constructor(
    private readonly listeners: readonly SpiderListener[],
    private readonly logger: Logger,
  ) {}

  succeeded(request: Request): Promise<void> | undefined {
    this.pages++;
    return this.listeners.length === 0 ? undefined : this.#tell((listener) => listener.onSuccess?.(request));
  }

  failed(request: Request, error: PageError): Promise<void> {
    const { url, code, status } = error;
    this.#log(code, error.message, { url, code, ...(status && { status }) });
    if (error.cause instanceof Error && error.cause.stack) this.logger.debug(maskSecrets(error.cause.stack));
    return this.#tell((listener) => listener.onError?.(request, error));
  }

  skipped(request: Request, reason: string, detail: string): void {
    this.#log(reason, detail, { url: request.address.href, reason });
  }

  async #tell(call: (listener: SpiderListener) => unknown): Promise<void> {
    for (const listener of this.listeners) {
      try {
        await call(listener);
      } catch (error) {
        // The page is committed by now, so there is nothing left to fail.
        this.#log('listener', `a listener failed: ${messageOf(error)}`);
      }
    }
  }

  #log(kind: string, text: string, about?: LogFields & { url: string }): void {
    const message = maskSecrets(text);
    const fields = about && { ...about, url: maskSecrets(about.url) };
    addCount(this.#logged, kind);
    const times = this.#logged.get(kind) ?? 0;
    if (times > WARNINGS_OF_A_KIND) this.logger.debug(message, fields);
    else
      this.logger.warn(times < WARNINGS_OF_A_KIND ? message : `${message} (more like this are only counted)`, fields);
  }
}
