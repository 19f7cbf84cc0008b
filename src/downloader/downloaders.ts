import type { Downloader } from '../core/contracts.js';
import { PageError } from '../core/errors.js';
import { Request } from '../core/request.js';
import { AxiosDownloader } from './axios-downloader.js';
import { BrowserDownloader } from './browser-downloader.js';

/** A spider's downloaders: the default one, and those that requests ask for by name. */
export class Downloaders {
  #default: Downloader = new AxiosDownloader();
  #browser: Downloader | undefined;
  readonly #named = new Map<string, Downloader>();

  setDefault(downloader: Downloader): void {
    this.#default = downloader;
    this.#browser = undefined;
  }

  add(name: string, downloader: Downloader): void {
    this.#named.set(name, downloader);
  }

  find(request: Request): Downloader {
    const name = request.data.downloader;
    const found = this.#called(name);
    if (found) return found;
    const problem = `it asks for the downloader "${name}", and there is none; add it with spider.addDownloader`;
    throw new PageError('UNKNOWN_DOWNLOADER', request.address.href, problem);
  }

  /** Whether a browser will open the request. */
  renders(request: Request): boolean {
    return this.#called(request.data.downloader)?.renderingOf?.(request) !== undefined;
  }

  /** Closes each once, even if another fails to close. */
  async close(): Promise<void> {
    const closing = [...new Set([this.#browser, this.#default, ...this.#named.values()])].map(async (downloader) =>
      downloader?.close?.(),
    );
    await Promise.allSettled(closing);
    await Promise.all(closing);
  }

  #called(name: string | undefined): Downloader | undefined {
    if (name === undefined) return this.#default;
    return this.#named.get(name) ?? (name === 'browser' ? (this.#browser ??= browserFor(this.#default)) : undefined);
  }
}

/** The built-in browser fetches through the default downloader, and so shares its proxies, certificates and cache. */
function browserFor(downloader: Downloader): Downloader {
  if (downloader.renderingOf?.(new Request())) return downloader;
  // The default downloader is closed in its own right.
  const http: Downloader = {
    download: (request, task) => downloader.download(request, task),
    discard: (page, error) => downloader.discard?.(page, error),
  };
  return new BrowserDownloader({ http });
}
