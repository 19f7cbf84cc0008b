import type { Stats } from '../../core/stats.js';
import { gapsIn } from '../exit.js';
import type { CrawlFlags } from '../flags.js';
import { hasRowFlags, type RowFlags } from '../flags/rows.js';
import { databaseUrlOf } from '../setup/outputs.js';
import { type Paint, shellWord } from '../terminal.js';
import { changeTotals } from './changes.js';
import { countLines, totalsOf } from './counts.js';
import { duration, number, ranked } from './numbers.js';
import { stepsForSkips } from './skips.js';

/** What lifts a reason for skipping. */
const REMEDIES: Record<string, string> = {
  robots: 'robots.txt disallows the start URLs; --ignore-robots is for sites whose owner agrees',
  offsite: 'the start URLs lead to another site; start from the address that they end at',
  depth: 'the start URLs are beyond the level limit; raise --level-limit',
};

/** The closing summary: how the crawl ended, its counts, and what to do next. */
export function summaryOf(stats: Stats, flags: CrawlFlags & RowFlags, paint: Paint): string[] {
  const [ending, colour] = endingOf(stats);
  const why = whyNothing(stats, flags);
  const steps = nextSteps(stats, flags);
  return [
    `${paint(`${ending}:`, colour)} ${totalsOf(stats)}${stats.alreadyComplete ? '' : ` in ${duration(stats.elapsed)}`}`,
    ...(why ? [paint(why, 'yellow')] : []),
    ...countLines(stats, stats.failures, paint),
    ...(steps.length > 0 ? ['', paint('Next', 'bold'), ...steps.map((step) => `  ${paint(step)}`)] : []),
    ...(stats.changes ? ['', `${paint('Changes:', 'bold')} ${changeTotals(stats.changes)}`] : []),
  ];
}

function endingOf(stats: Stats): [string, 'green' | 'yellow' | 'red'] {
  if (stats.closeReason === 'stopped') return ['Stopped', 'yellow'];
  if (stats.closeReason === 'expectation-missed') return ['Stopped for a field that no longer matches', 'red'];
  if (stats.pages === 0) return ['Nothing was crawled', 'red'];
  if (stats.missed.length > 0) return ['Finished, but an expectation was missed', 'red'];
  const ending = stats.alreadyComplete
    ? 'Complete already'
    : stats.closeReason === 'max-pages'
      ? 'Reached the page limit'
      : 'Finished';
  return gapsIn(stats) > 0 ? [`${ending}, with gaps`, 'yellow'] : [ending, 'green'];
}

function whyNothing(
  { pages, items, skipped, failures, closeReason }: Stats,
  flags: CrawlFlags & RowFlags,
): string | undefined {
  if (items > 0 || closeReason === 'stopped' || closeReason === 'expectation-missed') return undefined;
  if (pages > 0 && (flags.where ?? flags.each))
    return `No items: ${flags.where ? '--where' : '--each'} chose nothing on any page. Try it with "silkline shell URL --css SELECTOR".`;
  if (pages > 0)
    return 'No items: the processor put no field on any page, or every item was skipped. Try its selectors with "silkline shell URL".';
  if (failures.length > 0) return `No items: ${failures[0].url}: ${failures[0].problem}`;
  const reasons = ranked(skipped).map(([reason]) => reason);
  const remedy = reasons.map((reason) => REMEDIES[reason]).find(Boolean);
  if (remedy) return `No items: ${remedy}.`;
  if (flags.sitemap && flags.follow) return 'No items: no sitemap lists a page that --follow matches.';
  if (flags.sitemap) return 'No items: no sitemap that lists a page was found; try without --sitemap.';
  return reasons.length > 0
    ? `No items: the start URLs were skipped (${reasons.join(', ')}).`
    : 'No items: there was no start URL.';
}

function nextSteps(stats: Stats, flags: CrawlFlags & RowFlags): string[] {
  const { pages, items, left, failed, skipped, closeReason, fillRates, changes } = stats;
  const stored = flags.state
    ? shellWord(flags.state)
    : flags.redis && `${shellWord(flags.redis)} --name ${shellWord(flags.name ?? '')}`;
  const steps: string[] = [];
  if (stats.alreadyComplete) steps.push('To start afresh, add --fresh; in a nightly job, use --recrawl.');
  if (left > 0 && closeReason === 'stopped') {
    steps.push(
      stored
        ? `To go on, run the same command again${flags.fresh ? ' without --fresh' : ''}.`
        : 'With --state DIR, a crawl that is stopped can be resumed.',
    );
  }
  if (left > 0 && closeReason === 'max-pages') steps.push('For more pages, raise --max-pages.');
  if (skipped.depth && pages > 0)
    steps.push(`To go deeper, raise --level-limit${stored ? '; only the new levels are delivered' : ''}.`);
  if (pages === 1 && closeReason === 'finished' && flags.follow && !skipped.depth)
    steps.push('No link led to another page: check the --follow pattern.');
  steps.push(...stepsForSkips(stats, hasRowFlags(flags), Boolean(stored)));
  if (stats.failedByCode.PROCESSOR_FAILED && flags.logLevel !== 'debug')
    steps.push('To see where the processor threw, add --log-level debug.');
  if (stats.failedByCode.HOST_DOWN)
    steps.push('To wait longer for a host that has stopped answering, raise --outage-wait.');
  if (stats.failedByCode.BLOCKED) steps.push('For a site that blocks the crawl, slow down with --sleep.');
  if (gapsIn(stats) > 0 && stored) steps.push('To try the failed pages again, add --retry-failed.');
  if (stats.redirectedPages.length > 0) {
    const [{ url, target }] = stats.redirectedPages;
    const remedy = stored ? `"silkline status ${stored}" lists them, and` : 'With --state DIR,';
    steps.push(
      `${stats.redirected === 1 ? '1 URL was' : `${number(stats.redirected)} URLs were`} temporarily redirected to a login or to the same place as others, such as ${url} to ${target}. ` +
        `${remedy} --retry-failed fetches them again.`,
    );
  }
  if (failed > 1)
    steps.push(
      stored
        ? `To list the failed pages: silkline status ${stored}`
        : 'With --state DIR, "silkline status DIR" lists every failed page.',
    );
  const empty = Object.keys(fillRates).filter((field) => fillRates[field] === 0 && hasSelector(field, flags));
  if (items > 0 && empty.length > 0)
    steps.push(`Empty in every row: ${empty.join(', ')}. To try a selector: silkline shell URL --css SELECTOR`);
  if (changes && changes.new + changes.changed + changes.gone > 0) {
    const target = flags.output?.find(databaseUrlOf);
    const table = flags.table ? ` --table ${shellWord(flags.table)}` : '';
    steps.push(`To see what changed: silkline changes ${target ? shellWord(target) : 'DATABASE'}${table}`);
  }
  if (stored && pages > 0) steps.push(`For charts: silkline report ${stored}`);
  return steps;
}

/** The fields that `crawl` adds by itself, such as `author`, have no selector to mend, and many sites leave them blank. */
function hasSelector(field: string, flags: RowFlags): boolean {
  const { css = [], xpath = [] } = flags;
  const nameOf = (flag: string): string => flag.split(/=|\[\]|:number/)[0].trim();
  return !hasRowFlags(flags) || [...css, ...xpath].map(nameOf).includes(field);
}
