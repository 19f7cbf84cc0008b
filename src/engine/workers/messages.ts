import { PageError } from '../../core/errors.js';
import type { Answer, Outcome } from '../outcome.js';
import type { PageInit } from '../../core/page.js';
import { checkStorable, type RequestData } from '../../core/request-data.js';
import { Request } from '../../core/request.js';
import { type Fields, type ItemLabel, ResultItems } from '../../core/result-items.js';
import type { SiteSettings } from '../../core/site.js';
import { parseAddress } from '../../core/web/address.js';
import type { Logger } from '../../core/logger.js';
import { messageOf } from '../../base/errors.js';

/** What a worker thread is started with. */
export interface WorkerSetup {
  module: string;
  args: unknown[];
  uuid: string;
  settings: SiteSettings;
}

/** One step for a worker. With `downloaded`, the main thread has done the first half. */
export interface Job {
  id: number;
  data: RequestData;
  revisit: boolean;
  siteHeaders: Request['siteHeaders'];
  downloaded: { init: Omit<PageInit, 'site'>; answer: Answer } | undefined;
}

export type ToWorker = Job[] | 'close';

export type FromWorker =
  | { kind: 'ready' }
  | { kind: 'unusable'; code: string; message: string }
  | { kind: 'done'; results: [id: number, outcome: PackedOutcome][] }
  | { kind: 'log'; level: keyof Logger; message: string }
  | { kind: 'add'; requests: RequestData[] }
  | { kind: 'stop' };

type PackedError = Pick<PageError, 'code' | 'url' | 'problem' | 'status' | 'retryable' | 'cause'>;

/** A link that has nothing but its URL and the next depth travels as that URL. */
type PackedLink = string | RequestData;

export type PackedOutcome =
  | Extract<Outcome, { kind: 'redirect' | 'skipped' }>
  | { kind: 'failed'; error: PackedError; answer?: Answer }
  | { kind: 'page'; items: [Fields, ItemLabel][]; links: PackedLink[]; error?: PackedError; answer?: Answer };

/** Throws if a link's extras could not cross unchanged. */
export function packOutcome(outcome: Outcome, linkDepth: number): PackedOutcome {
  switch (outcome.kind) {
    case 'page': {
      const items = outcome.items.filter((item) => !item.isSkip());
      return {
        kind: 'page',
        items: items.map((item) => [mapValues(item.getAll(), flatten) as Fields, item.label]),
        links: outcome.links.map(({ data }) => packLink(data, linkDepth)),
        error: outcome.error && packError(outcome.error),
        answer: outcome.answer,
      };
    }
    case 'failed':
      return { ...outcome, error: packError(outcome.error) };
    case 'later':
      throw new TypeError('only a policy puts a request back');
    default:
      return outcome;
  }
}

export function unpackOutcome(packed: PackedOutcome, request: Request): Outcome {
  switch (packed.kind) {
    case 'page': {
      const depth = request.getDepth() + 1;
      return {
        kind: 'page',
        items: packed.items.map(
          ([fields, label]) => new ResultItems(request, mapValues(fields, revive) as Fields, label),
        ),
        links: packed.links.map((link) => (typeof link === 'string' ? plainLink(link, depth) : new Request(link))),
        error: packed.error && unpackError(packed.error),
        answer: packed.answer,
      };
    }
    case 'failed':
      return { ...packed, error: unpackError(packed.error) };
    default:
      return packed;
  }
}

function packLink(data: RequestData, linkDepth: number): PackedLink {
  const isPlain =
    data.extras.depth === linkDepth && !data.url.includes('#') && sizeOf(data) === 2 && sizeOf(data.extras) === 1;
  if (isPlain) return data.url;
  checkStorable(data);
  return data;
}

function plainLink(url: string, depth: number): Request {
  const address = parseAddress(url);
  return new Request({ url: address?.href ?? url, extras: { depth } }, address);
}

function sizeOf(object: object): number {
  let size = 0;
  for (const _ in object) size++;
  return size;
}

function packError({ code, url, problem, status, retryable, cause }: PageError): PackedError {
  // An error's own properties may be anything, so only its message and stack cross.
  const plain = cause instanceof Error ? Object.assign(new Error(messageOf(cause)), { stack: cause.stack }) : undefined;
  return { code, url, problem, status, retryable, cause: plain };
}

function unpackError({ code, url, problem, ...options }: PackedError): PageError {
  return new PageError(code, url, problem, options);
}

/** A class does not cross threads, so an object that knows its JSON form, such as a URL, crosses as that. */
function flatten(value: object): unknown {
  if (value instanceof Date || ArrayBuffer.isView(value)) return value;
  return 'toJSON' in value && typeof value.toJSON === 'function' ? (value.toJSON() as unknown) : undefined;
}

function revive(value: object): unknown {
  return value instanceof Uint8Array ? Buffer.from(value.buffer, value.byteOffset, value.length) : undefined;
}

/** Replaces each object for which `replace` returns something, within arrays and plain objects. */
function mapValues(value: unknown, replace: (value: object) => unknown, isTop = true): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const replaced = isTop ? undefined : replace(value);
  if (replaced !== undefined) return replaced;
  if (Array.isArray(value)) return value.map((child) => mapValues(child, replace, false));
  if (
    Object.getPrototypeOf(value) !== Object.prototype ||
    Object.values(value).every((child) => typeof child !== 'object')
  ) {
    return value;
  }
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, mapValues(child, replace, false)]));
}
