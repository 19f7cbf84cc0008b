import { UsageError } from './errors.js';

/** One hop: the URL that answered with a redirect, and its status (200 for a meta refresh). */
export interface Redirect {
  /** The URL that redirected, not its target. */
  url: string;
  /** Such as 301; 200 for a meta refresh. */
  status: number;
}

/** Everything in a request as plain data: what schedulers store and threads exchange. Defaults are left out. */
export interface RequestData {
  /** The URL of the next hop. */
  url: string;
  /** The user's data, and `depth`. */
  extras: Record<string, unknown>;
  /** Upper case. */
  method?: string;
  /** The request body, with its bytes in Base64. */
  body?: { contentType: string; base64: string };
  /** From `request.addHeader`. The Site's headers are not stored. */
  headers?: Record<string, string>;
  /** From `request.addCookie`. The jar's cookies are stored apart. */
  cookies?: Record<string, string>;
  /** Higher goes first. Default: 0. */
  priority?: number;
  /** Whether the request may be sent twice. Default: by its method. */
  idempotent?: boolean;
  /** Overrides the charset that the page names. */
  charset?: string;
  /** Whether the answer is taken as bytes, and so is not rendered or searched for a meta refresh. */
  binary?: boolean;
  /** The name given to `request.setDownloader`. */
  downloader?: string;
  /** Set by the crawl if the URL ends in a `#/` or `#!` route and a browser will open it. The route then names the page. */
  routed?: true;
  /** The directory into which the answer is streamed. */
  saveTo?: string;
  /** Set by `keepDepth()` and `resetDepth()`. */
  depthRule?: 'keep' | 'reset';
  /** The page that linked here. A start request has none. */
  referrer?: string;
  /** Whether the start request that led here was on a private address. Unset until that request is answered. */
  startedPrivate?: boolean;
  /** Failed attempts so far. */
  attempts?: number;
  /** The hops so far, first to last. */
  redirects?: Redirect[];
  /** When the last redirect was answered, by `now()`. */
  redirectedAt?: number;
  /** The request as it was before its first redirect. */
  first?: RequestData;
}

/** The request as it was first queued, without the traces of redirects and retries. */
export function restarted(data: RequestData): RequestData {
  const { attempts: _attempts, ...first } = data.first ?? data;
  return { ...first, extras: { ...first.extras } };
}

/** Refuses extras that JSON would change or drop, so that a resumed request equals the one that was added. */
export function checkStorable(data: RequestData): void {
  for (const name in data.extras) {
    const flaw = flawIn(data.extras[name], 0);
    if (flaw) {
      throw new UsageError(
        `extra "${name}" of ${data.url} holds ${flaw}, which cannot be stored; ` +
          'use strings, finite numbers, booleans, null, arrays and plain objects',
      );
    }
  }
}

const MAX_NESTING = 100;

function flawIn(value: unknown, nesting: number): string | undefined {
  // An undefined property is dropped, and reads as undefined again.
  if (value === undefined || value === null || typeof value === 'string' || typeof value === 'boolean')
    return undefined;
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value !== 'object') return `a ${typeof value}`;
  if (nesting >= MAX_NESTING) return `a cycle, or more than ${MAX_NESTING} levels`;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (Array.isArray(value)) {
    if (value.includes(undefined)) return 'undefined in an array';
  } else if (prototype !== Object.prototype && prototype !== null)
    return `a ${value.constructor?.name ?? 'class'} object`;
  for (const child of Object.values(value)) {
    const flaw = flawIn(child, nesting + 1);
    if (flaw) return flaw;
  }
  return undefined;
}
