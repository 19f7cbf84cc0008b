import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, SilklineError } from '../../base/errors.js';
import { renderReport, REPORT_START } from '../report/render.js';
import { storeAt, type StoreFlags } from '../store.js';
import { type Terminal, writeStdout } from '../terminal.js';

const LISTED_FAILURES = 1000;

/** `silkline report`. */
export async function report(
  place: string | undefined,
  flags: StoreFlags & { output: string; replace?: boolean },
  terminal: Terminal,
): Promise<void> {
  const { output, replace } = flags;
  const page = renderReport(await (await storeAt(place, flags)).inspect(LISTED_FAILURES));
  if (output === '-') return writeStdout(page);
  try {
    if (!replace && holdsOtherData(output))
      throw new Error('it holds something other than a report; choose another -o, or add --replace');
    mkdirSync(dirname(output), { recursive: true });
    writeFileSync(output, page);
  } catch (cause) {
    throw new SilklineError('OUTPUT_FAILED', `cannot write to ${output}: ${messageOf(cause)}`, { cause });
  }
  terminal.note(`Wrote ${output}`);
}

function holdsOtherData(path: string): boolean {
  return (
    existsSync(path) &&
    statSync(path).size > 0 &&
    readFileSync(path).toString('utf8', 0, REPORT_START.length) !== REPORT_START
  );
}
