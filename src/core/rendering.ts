import type { ResponseHeaders } from './page.js';
import type { RequestData } from './request-data.js';

/** What a browser adds to a page. It is plain data, so that it can be cached and sent to a worker thread. */
export interface Rendering {
  /** The answers to the page's fetch and XHR calls, in the order of the calls. */
  responses: CapturedResponse[];
  /** Where the tab ended, if a posted form or `act` took it to another document. */
  url?: string;
  /** Whether the page may have had more to give when it was read. */
  isCutShort?: boolean;
}

/** One fetch or XHR call. Cookies and the request's headers are left out. */
export interface CapturedResponse {
  /** What the page asked for. */
  request: Pick<RequestData, 'url' | 'method' | 'body'>;
  /** The HTTP status of the answer. */
  status: number;
  /** The answer's headers, without `Set-Cookie`. */
  headers: ResponseHeaders;
  /** The answer's bytes, after decompression. */
  body: Uint8Array;
}

/** A request's data with what only the browser reads. */
export interface BrowserRequestData extends RequestData {
  waitFor?: string;
}
