import { BlockedError, PageError, RetryLaterError, type RetryLaterOptions } from '../../core/errors.js';
import type { Processed, Result } from '../visit/result.js';
import { packFields, unpackFields } from './item-values.js';
import type { PageInit } from '../../core/page.js';
import { checkStorable, type RequestData } from '../../core/request-data.js';
import { Request } from '../../core/request.js';
import { type Fields, type ItemLabel, ResultItems } from '../../core/result-items.js';
import type { SiteSettings } from '../../core/site.js';
import { parseAddress } from '../../core/web/address.js';
import { messageOf } from '../../base/errors.js';

/** What a worker thread is started with. */
export interface WorkerSetup {
  module: string;
  args: unknown[];
  settings: SiteSettings;
}

/** A downloaded page for a worker to process. */
export interface Job {
  id: number;
  data: RequestData;
  revisit: boolean;
  siteHeaders: Request['siteHeaders'];
  init: Omit<PageInit, 'site'>;
}

export type ToWorker = Job[] | 'close';

export type FromWorker =
  | { kind: 'ready' }
  | { kind: 'unusable'; code: string; message: string }
  | { kind: 'done'; results: [id: number, result: PackedResult][] }
  | { kind: 'add'; requests: RequestData[] }
  | { kind: 'stop' };

type PackedError = Pick<PageError, 'code' | 'url' | 'problem' | 'status' | 'retryable'> & {
  cause?: { message: string; stack?: string; retry?: RetryLaterOptions };
};

/** A link that has nothing but its URL and the next depth travels as that URL. */
type PackedLink = string | RequestData;

export type PackedResult =
  | Extract<Result, { kind: 'redirect' | 'skipped' }>
  | { kind: 'failed'; error: PackedError }
  | (Omit<Processed, 'items' | 'links' | 'skippedLinks' | 'error'> & {
      items: [Fields, ItemLabel][];
      links: PackedLink[];
      /** As JSON, which is much quicker than cloning many small arrays. */
      skippedLinks: string;
      error: PackedError | undefined;
    });

/** Throws if a link's extras could not cross unchanged. */
export function packResult(result: Result, linkDepth: number): PackedResult {
  if (result.kind === 'failed') return { ...result, error: packError(result.error) };
  if (result.kind !== 'processed') return result;
  return {
    ...result,
    items: result.items.filter((item) => !item.isSkip()).map((item) => [packFields(item.getAll()), item.label]),
    links: result.links.map(({ data }) => packLink(data, linkDepth)),
    skippedLinks: JSON.stringify(result.skippedLinks),
    error: result.error && packError(result.error),
  };
}

export function unpackResult(packed: PackedResult, request: Request): Result {
  if (packed.kind === 'failed') return { ...packed, error: unpackError(packed.error) };
  if (packed.kind !== 'processed') return packed;
  const depth = request.getDepth() + 1;
  return {
    ...packed,
    items: packed.items.map(([fields, label]) => new ResultItems(request, unpackFields(fields), label)),
    links: packed.links.map((link) => (typeof link === 'string' ? plainLink(link, depth) : new Request(link))),
    skippedLinks: JSON.parse(packed.skippedLinks) as Processed['skippedLinks'],
    error: packed.error && unpackError(packed.error),
  };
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

/** An error's own properties may be anything, so only its message, its stack and what it asks of a retry cross. */
function packError({ code, url, problem, status, retryable, cause }: PageError): PackedError {
  const retry = cause instanceof RetryLaterError ? { delay: cause.delay, spendsRetry: cause.spendsRetry } : undefined;
  const plain = cause instanceof Error ? { message: messageOf(cause), stack: cause.stack, retry } : undefined;
  return { code, url, problem, status, retryable, cause: plain };
}

function unpackError({ code, url, problem, cause, ...options }: PackedError): PageError {
  const Class = !cause?.retry ? Error : code === 'BLOCKED' ? BlockedError : RetryLaterError;
  const error = cause && Object.assign(new Class(cause.message, cause.retry), { stack: cause.stack });
  return new PageError(code, url, problem, { ...options, cause: error });
}
