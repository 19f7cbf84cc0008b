import { Page } from '../core/page.js';
import type { Processing } from './visit/process-page.js';

/** A larger body has its buffer to itself. A smaller one may be a view of Node's pool, or of a read from a socket. */
const LARGEST_SHARED = 65_536;

const handedOver = new WeakSet<Page>();

/**
 * Moves each large body, without copying it, into a page that only the processor sees. The promises of a download are
 * old by then, and V8 would keep a body that they point to until its next full collection. The downloaded page is left
 * empty, so this is only for crawls in which no code of the user's can have kept it.
 */
export function handingOver(processing: Processing): Processing {
  return {
    open: async () => processing.open?.(),
    close: async () => processing.close?.(),
    process(page) {
      const { body } = page.init;
      const request = page.getRequest();
      if (!(body instanceof Uint8Array) || body.length <= LARGEST_SHARED || request.data.downloader !== undefined) {
        return processing.process(page);
      }
      const moved = structuredClone(body, { transfer: [body.buffer as ArrayBuffer] });
      const own = new Page(request, { ...page.init, body: moved });
      handedOver.add(own);
      return processing.process(own);
    },
  };
}

/** Whether nothing else holds the page's body, so that it may move on to another thread. */
export function isHandedOver(page: Page): boolean {
  return handedOver.has(page);
}
