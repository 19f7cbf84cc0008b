import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { checkInteger } from './core/checks.js';
import type { CrawlCounts } from './core/stats.js';
import { messageOf, SilklineError } from './base/errors.js';
import type { Spider } from './spider.js';

/** A running metrics endpoint. It does not keep the process alive. */
export interface MetricsServer {
  /** Where to scrape, such as `http://127.0.0.1:9464/metrics`. */
  url: string;
  /** Stops serving, and frees the port. */
  close(): Promise<void>;
}

/** A count that can fall, as failures do when they are retried, is a gauge. */
const METRICS: [name: string, count: keyof CrawlCounts, help: string, label?: string][] = [
  ['pages_total', 'pages', 'Pages delivered.'],
  ['items_total', 'items', 'Items that passed every pipeline.'],
  ['revisits_total', 'revisits', 'Pages fetched again for their links.'],
  ['duplicates_total', 'duplicates', 'Links to pages that were known already.'],
  ['retries_total', 'retries', 'Further attempts at a page.'],
  ['redirects_total', 'redirects', 'Redirects followed.'],
  ['received_bytes_total', 'bytes', 'Bytes of bodies that crossed the network.'],
  ['responses_total', 'statuses', 'Answers by HTTP status.', 'status'],
  ['skipped_total', 'skipped', 'Requests and links passed over, by reason.', 'reason'],
  ['queued_requests', 'left', 'Requests queued or in flight.'],
  ['failed_pages', 'failed', 'Pages that failed.'],
  ['failed_pages_by_code', 'failedByCode', 'Pages that failed, by error code.', 'code'],
  ['depth_max', 'depthMax', 'The greatest depth of a page.'],
  ['field_fill_ratio', 'fillRates', 'The share of items in which a field is filled.', 'field'],
];

/** Serves a spider's counts to Prometheus at `/metrics`, on 127.0.0.1 only. Port 0 picks a free one. */
export async function serveMetrics(spider: Pick<Spider, 'getCounts'>, port: number): Promise<MetricsServer> {
  checkInteger('the metrics port', port, 0, 65_535);
  const server = createServer((request, response) => {
    const answer = (status: number, body: string): unknown =>
      response.writeHead(status, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(body);
    if (request.url?.split('?')[0] !== '/metrics') return void answer(404, 'The metrics are at /metrics.\n');
    spider.getCounts().then(
      (counts) => answer(200, exposition(counts)),
      () => answer(503, "The crawl's state cannot be read.\n"),
    );
  });
  server.unref().on('connection', (socket) => socket.unref());
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (cause) {
    throw new SilklineError('METRICS_FAILED', `cannot serve metrics: ${messageOf(cause)}; choose another port`, {
      cause,
    });
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/metrics`,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function exposition(counts: CrawlCounts): string {
  const lines = METRICS.flatMap(([suffix, count, help, label]) => {
    const name = `silkline_${suffix}`;
    const value = counts[count];
    const samples =
      typeof value === 'number'
        ? [`${name} ${value}`]
        : Object.entries(value).map(([key, amount]) => `${name}{${label}="${escapeLabel(key)}"} ${amount}`);
    return [`# HELP ${name} ${help}`, `# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}`, ...samples];
  });
  return `${lines.join('\n')}\n`;
}

function escapeLabel(value: string): string {
  return value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
}
