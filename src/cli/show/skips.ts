import type { CrawlCounts } from '../../core/stats.js';
import { takeoverIn } from './shapes.js';

const JUDGED = ['noindex', 'nofollow', 'feed', 'copy', 'shape', 'repeating-path'];

/** How `silkline crawl` gets what it passed over for each of the other reasons. */
const REMEDIES: Record<string, string> = {
  binary: "To fetch links that end like files, name the extension: --follow . --follow '\\.pdf$'",
  'ambiguous-number': 'To read the ambiguous numbers yourself, take the field without :number.',
  'not-followed': 'For the links that --follow left out, add a pattern.',
  denied: 'For the links that --deny left out, narrow its pattern.',
  logout: 'Logout links are followed only by a crawl with no cookie, header or login.',
  offsite: 'To crawl another site too, add its start URL.',
};

/** What to do about a shape that is taking over, and about what was passed over. `hasRowFlags` is false for `run`. */
export function stepsForSkips(counts: CrawlCounts, hasRowFlags: boolean, isStored: boolean): string[] {
  const takeover = takeoverIn(counts);
  const steps: string[] = [];
  if (takeover) {
    const remedy = hasRowFlags ? `add ${takeover.deny}` : 'leave them out in the processor';
    steps.push(
      `${takeover.shape} is taking over, with ${takeover.share} of the pages. If they are not wanted, ${remedy}`,
    );
  }
  if (counts.skipped.robots && counts.pages > 0)
    steps.push('For what robots.txt disallows, add --ignore-robots, if the owner of the site agrees.');
  if (counts.skipped['cut-short'])
    steps.push('For more of the pages that were cut short, raise --timeout, or the limit that the warning names.');
  if (!hasRowFlags || counts.pages === 0) return steps;
  const judged = JUDGED.filter((reason) => counts.skipped[reason]);
  if (judged.length > 0)
    steps.push(`For the pages passed over (${judged.join(', ')}), add --all-pages${isStored ? ' --fresh' : ''}.`);
  return [...steps, ...Object.keys(REMEDIES).flatMap((reason) => (counts.skipped[reason] ? REMEDIES[reason] : []))];
}
