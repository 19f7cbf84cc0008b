import { UsageError } from '../../core/errors.js';
import { printable } from '../../core/logger.js';
import { toJsonLine } from '../../pipeline/json-line.js';
import { ChangeLog } from '../../pipeline/sql/change-log.js';
import { databaseUrlOf } from '../setup/outputs.js';
import { changeTotals, paintChange } from '../show/changes.js';
import { painterFor, writeStdout } from '../terminal.js';

const UNITS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** `silkline changes`. */
export async function changes(
  target: string,
  flags: { table?: string; since?: string; json?: boolean },
): Promise<void> {
  const url = databaseUrlOf(target);
  if (!url)
    throw new UsageError('name the database that was given to -o: a .db file, or a postgres:// or mysql:// URL');
  const since = flags.since === undefined ? undefined : await timeIn(flags.since);
  const log = new ChangeLog({ url, table: flags.table });
  try {
    if (!flags.json) return await show(log, since);
    // JSON leaves some characters that a terminal obeys unescaped. Their escapes read back as the same text.
    for await (const { change, key, before, after } of log.read({ since }))
      await writeStdout(`${printable(toJsonLine({ change, key, before, after }))}\n`);
  } finally {
    await log.close();
  }
}

async function show(log: ChangeLog, since: Date | undefined): Promise<void> {
  const paint = painterFor(process.stdout);
  const counts = { new: 0, changed: 0, gone: 0 };
  let shownRun: number | undefined;
  for await (const change of log.read({ since })) {
    const heading =
      change.at.getTime() === shownRun ? [] : [paint(`The crawl of ${change.at.toISOString()}`, 'cyan'), ''];
    shownRun = change.at.getTime();
    counts[change.change === 'back' ? 'new' : change.change]++;
    await writeStdout(`${[...heading, ...paintChange(await log.describe(change), paint)].join('\n')}\n\n`);
  }
  const when = since ? `since ${since.toISOString()}` : `in the crawl of ${(await log.latestRun()).toISOString()}`;
  await writeStdout(shownRun === undefined ? `No changes ${when}.\n` : `${changeTotals(counts)}\n`);
}

/** A time with no zone is local. */
async function timeIn(text: string): Promise<Date> {
  const [, amount, unit] = /^(\d{1,4}) ?([mhdw])$/.exec(text.trim()) ?? [];
  if (unit) return new Date(Date.now() - Number(amount) * UNITS[unit]);
  const { DateTime } = await import('luxon');
  const time = [DateTime.fromISO(text.trim()), DateTime.fromSQL(text.trim())].find(({ isValid }) => isValid);
  if (time && /^\s*\d{4}-/.test(text)) return time.toJSDate();
  throw new UsageError(
    `--since ${text}: give a time such as 2026-03-01 or 2026-03-01T06:00Z, or an age such as 12h or 7d`,
  );
}
