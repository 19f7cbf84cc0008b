import { fstatSync } from 'node:fs';
import type { CrawlCounts } from '../../core/stats.js';
import type { Spider } from '../../spider.js';
import type { Terminal } from '../terminal.js';
import { LiveLine } from './live-line.js';
import { count, duration, number, rate } from './numbers.js';
import { takeoverIn } from './shapes.js';

const LIVE_INTERVAL = 200;
const PLAIN_INTERVAL = 10_000;
/** The rate is that of the last few seconds. */
const RATE_WINDOW = 5000;

/** Shows one live line on a terminal, and elsewhere a plain line now and then. Returns the function that ends it. */
export function showProgress(spider: Spider, terminal: Terminal, canDeny: boolean): () => void {
  const live = !terminal.isJson && ownsTerminal() ? new LiveLine() : undefined;
  const startedAt = performance.now();
  const samples = [{ at: startedAt, pages: 0 }];
  let isOver = false;

  const show = (counts: CrawlCounts): void => {
    const { pages, items, left, depthMax, failed } = counts;
    const latest = { at: performance.now(), pages: spider.getPageCount() };
    samples.push(latest);
    while (latest.at - samples[1].at >= RATE_WINDOW) samples.shift();
    const pagesPerSecond = ((latest.pages - samples[0].pages) * 1000) / (latest.at - samples[0].at);
    const parts = [count(pages, 'page'), `${rate(pagesPerSecond)}/s`, `${number(left)} queued`, `depth ${depthMax}`];
    const details = [`${number(failed)} failed`, count(items, 'item'), duration(latest.at - startedAt)];
    const takeover = takeoverIn(counts);
    // It goes before the details, which a narrow terminal cuts off.
    const warning = takeover ? [`${takeover.share} ${takeover.shape}${canDeny ? ` (${takeover.deny})` : ''}`] : [];
    const line = [...parts.slice(0, 2), ...warning, ...parts.slice(2), ...details].join(' | ');
    const data = { pages, items, left, depthMax, failed, pagesPerSecond, takeover };
    if (live) live.show(terminal.paint(line));
    else terminal.note(terminal.isJson ? 'progress' : line, data);
  };
  const tick = async (): Promise<void> => {
    // A store that is away is the crawl's to report.
    const counts = await spider.getCounts().catch(() => undefined);
    if (isOver) return;
    if (counts) show(counts);
    timer.refresh();
  };

  const timer = setTimeout(() => void tick(), live ? LIVE_INTERVAL : PLAIN_INTERVAL).unref();
  return () => {
    isOver = true;
    clearTimeout(timer);
    live?.erase();
  };
}

/** A program that reads our stdout through a pipe, such as jq, writes to the same terminal without warning. */
function ownsTerminal(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb' && !fstatSync(1).isFIFO();
}
