import type { Failure } from '../../core/scheduling.js';
import type { Fields } from '../../core/result-items.js';
import { samplesIn } from '../../core/shape-stats.js';
import { type Counters, type CrawlCounts, countsOf, familyOf } from '../../core/stats.js';
import type { StoredCrawl } from '../../scheduler/stored-crawl.js';
import { blockRows } from '../show/counts.js';
import { count, depthRows, number, percent, ranked } from '../show/numbers.js';
import { SHAPE_COLUMNS, SHAPE_LEGEND, shapeRows } from '../show/shapes.js';
import { settingsOf, stageOf } from '../show/stored.js';
import { changeSections } from './changes.js';
import { type Bar, barChart, rateChart } from './charts.js';
import { type Content, type Markup, markup } from './markup.js';
import { STYLE } from './style.js';

/** How every report begins, so that a later one knows that it may take its place. */
export const REPORT_START = '<!doctype html>\n<!-- Silkline report -->\n';

const MOST_DEPTH_ROWS = 25;
const MOST_HOSTS = 10;
const MOST_SHAPES = 40;
const NONE = markup`<p class="note">None.</p>`;

/** A stored crawl as one HTML page that needs no script and no network. */
export function renderReport(crawl: StoredCrawl): string {
  const counts = countsOf(crawl);
  const blocks = blockRows(counts);
  const name = crawl.name || 'Crawl';
  const page = markup`<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${name}: Silkline report</title>
${STYLE}
<h1>${name}</h1>
<p class="note">This crawl is ${stageOf(crawl)}. ${settingsOf(crawl)}.</p>
${totals(counts)}
<main>
${changeSections(crawl.checkpoints)}
${section('shapes', 'URLs by shape', shapeTable(counts))}
${section('samples', 'Sample rows', sampleTable(samplesIn(crawl.counters)))}
${section('fields', 'Fill rate of each field', barChart(fieldBars(counts), 1))}
${section('depths', 'Pages by depth', barChart(countBars(depthRows(counts.pagesByDepth, MOST_DEPTH_ROWS))))}
${section('rate', 'Rate over time', rateChart(crawl.counters))}
${section('statuses', 'Answers by status', barChart(statusBars(counts)))}
${section('hosts', 'Slowest hosts, by mean download time', barChart(hostBars(crawl.counters)))}
${section('causes', 'Failures by cause', barChart(countBars(ranked(counts.failedByCode))))}
${blocks.length > 0 ? section('blocks', 'Blocked requests', barChart(countBars(blocks))) : ''}
${section('skips', 'Skipped links and requests', barChart(countBars(ranked(counts.skipped))))}
${section('failures', 'Failed URLs', failureTable(crawl.failures, counts.failed))}
</main>
</html>
`;
  return REPORT_START + page.html;
}

function section(id: string, title: string, content: Markup): Markup {
  return markup`<section id="${id}"><h2>${title}</h2>${content}</section>`;
}

function totals({ pages, items, failed, left, retries, bytes, fromCache }: CrawlCounts): Markup {
  const figures = {
    Pages: number(pages),
    Items: number(items),
    Failed: number(failed),
    Queued: number(left),
    ...(fromCache > 0 && { 'From the cache': number(fromCache) }),
    Retries: number(retries),
    Received: bytes < 2 ** 22 ? `${number(Math.ceil(bytes / 1024))} KB` : `${number(bytes / 2 ** 20)} MB`,
  };
  return markup`<dl>${Object.entries(figures).map(([name, figure]) => markup`<div><dt>${name}</dt><dd>${figure}</dd></div>`)}</dl>`;
}

function countBars(rows: [string, number][]): Bar[] {
  return rows.map(([label, value]) => ({ label, value, figure: number(value) }));
}

/** Emptiest first, since those are the selectors to look at. */
function fieldBars({ fillRates }: CrawlCounts): Bar[] {
  return Object.entries(fillRates)
    .sort(([, a], [, b]) => a - b)
    .map(([label, value]) => ({
      label,
      value,
      figure: percent(value),
      tone: value === 0 ? 'bad' : value < 0.9 ? 'warn' : undefined,
    }));
}

function statusBars({ statuses }: CrawlCounts): Bar[] {
  const tones = { 4: 'warn', 5: 'bad' } as Record<string, Bar['tone']>;
  return countBars(Object.entries(statuses)).map((bar) => ({ ...bar, tone: tones[bar.label[0]] }));
}

function hostBars(counters: Counters): Bar[] {
  const bars = familyOf(counters, 'answers').map(([label, answers]) => {
    const value = (counters.get(`answerMs:${label}`) ?? 0) / answers;
    return { label, value, figure: `${number(value)} ms, ${count(answers, 'answer')}` };
  });
  return bars.sort((a, b) => b.value - a.value).slice(0, MOST_HOSTS);
}

function shapeTable(counts: CrawlCounts): Markup {
  const figure = (text: string): Markup => markup`<td class="figure">${text}</td>`;
  const rows = shapeRows(counts, MOST_SHAPES).map(
    ([label, stats]) =>
      markup`<tr><td>${label}</td>${SHAPE_COLUMNS.map((column) => figure(number(stats[column])))}</tr>`,
  );
  if (rows.length === 0) return NONE;
  return markup`<table class="grid"><thead><tr><td>${SHAPE_LEGEND}</td>${SHAPE_COLUMNS.map(figure)}</tr></thead><tbody>${rows}</tbody></table>`;
}

function sampleTable(samples: readonly Fields[]): Markup {
  if (samples.length === 0) return NONE;
  const names = [...new Set(samples.flatMap((sample) => Object.keys(sample)))];
  const cell = (value: unknown): Markup =>
    markup`<td>${typeof value === 'string' ? value.replace(/\s+/g, ' ') : ''}</td>`;
  const rows = samples.map((sample) => markup`<tr>${names.map((name) => cell(sample[name]))}</tr>`);
  return markup`<table class="grid"><thead><tr>${names.map((name) => markup`<th>${name}</th>`)}</tr></thead><tbody>${rows}</tbody></table>`;
}

function failureTable(failures: readonly Failure[], total: number): Markup {
  if (total === 0) return NONE;
  const rows = failures.map(
    ({ url, code, problem, depth, referrer }) =>
      markup`<tr><td>${link(url)}</td><td><b>${code}</b> ${problem}</td><td>${depth}</td><td>${referrer ? link(referrer) : 'a start URL'}</td></tr>`,
  );
  const more =
    total > failures.length
      ? `The first ${number(failures.length)} of ${number(total)}; silkline status --limit lists more.`
      : '';
  return markup`<table class="list"><thead><tr><th>URL</th><th>Cause</th><th>Depth</th><th>Linked from</th></tr></thead><tbody>${rows}</tbody></table><p class="note">${more}</p>`;
}

function link(url: string): Content {
  return /^https?:\/\//.test(url) ? markup`<a href="${url}" rel="noreferrer">${url}</a>` : url;
}
