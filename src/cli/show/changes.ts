import type { ChangeCounts } from '../../core/stats.js';
import type { ChangeLine } from '../../pipeline/sql/changes/describe.js';
import type { Paint } from '../terminal.js';
import { number } from './numbers.js';

/** What stands before each kind of line, so that no crawled line can pass for a heading. */
export const MARGINS: Record<ChangeLine['kind'], string> = {
  heading: '',
  field: '  ',
  context: '    ',
  removed: '  - ',
  added: '  + ',
};
const COLOURS = { heading: 'bold', field: undefined, context: 'dim', removed: 'red', added: 'green' } as const;

/** Such as "1 new, 2 changed, 28 same, 1 gone". */
export function changeTotals(counts: Partial<ChangeCounts>): string {
  return Object.entries(counts)
    .map(([name, amount]) => `${number(amount)} ${name}`)
    .join(', ');
}

export function paintChange(lines: readonly ChangeLine[], paint: Paint): string[] {
  return lines.map(({ kind, text }) => paint(MARGINS[kind] + text.replaceAll('\t', '  '), COLOURS[kind]));
}
