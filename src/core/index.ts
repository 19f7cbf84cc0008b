export { SilklineError } from '../base/errors.js';
export { Downloader, Middleware, PageProcessor, Pipeline, Scheduler } from './contracts.js';
export type { Checkpoint, FlushResult, MaybePromise, Next, SpiderListener } from './contracts.js';
export { BlockedError, FatalError, PageError, RetryLaterError, SkipError, StateError, UsageError } from './errors.js';
export { type FormOptions, formRequest } from './form/form-request.js';
export { createLogger, Logger, type LogFields, type LoggerOptions, type LogLevel } from './logger.js';
export { Page, type PageInit, type ResponseHeaders, type SavedFile, type SkippedLink } from './page.js';
export type { CapturedResponse, Rendering } from './rendering.js';
export { type FormFields, HttpRequestBody } from './request-body.js';
export type { Redirect, RequestData } from './request-data.js';
export { Request, type Transfer } from './request.js';
export { type Fields, type ItemLabel, type PageRef, ResultItems } from './result-items.js';
export type {
  Ack,
  AcknowledgingScheduler,
  Commit,
  CrawlLimits,
  CrawlState,
  Failure,
  Idle,
  OpenedCrawl,
  Pace,
  Redirected,
} from './scheduling.js';
export type { PageErrorOptions, RetryLaterOptions } from './errors.js';
export { Site } from './site.js';
export type { ChangeCounts, CloseReason, Counters, CrawlCounts, Stats } from './stats.js';
export { type PageCheck, type Run, Task } from './task.js';
export type { CookieJar } from './web/cookie-jar.js';
export { readUrlList } from './web/url-list.js';
export type { PageOutcome, Supervisor, SupervisorState } from './supervisor.js';
export type { ShapeStats } from './shape-stats.js';
export { isLogoutUrl, labelledLogouts } from './web/logout.js';
