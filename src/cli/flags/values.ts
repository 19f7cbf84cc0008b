import { InvalidArgumentError } from 'commander';

// Each flag is undefined unless it was given, so that a spider file keeps its own settings. All are plain data.

const LONGEST_TIME = 2 ** 31 - 1;

/** A flag's name as it is typed. */
export function spell(flag: string): string {
  return `--${flag.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function whole(least: number, most = Number.MAX_SAFE_INTEGER, unit = ''): (text: string) => number {
  const range = most >= LONGEST_TIME ? `at least ${least}` : `from ${least} to ${most}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number${unit}, ${range}.`);
  };
}

export function time(least: number): (text: string) => number {
  return whole(least, LONGEST_TIME, ' of milliseconds');
}

export function decimal(text: string): number {
  if (text.trim() !== '' && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number.');
}

export function size(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?$/i.exec(text) ?? [];
  const bytes = Math.floor(Number(amount) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase()));
  if (bytes >= 1) return bytes;
  throw new InvalidArgumentError('It must be a size such as 500000, 512KB or 64MB.');
}

export function fillRate(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [, field, amount, percent] = /^(.+)=(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const rate = Number(amount) / (percent ? 100 : 1);
  if (rate <= 1) return { ...earlier, [field]: rate };
  throw new InvalidArgumentError('It must be a field and a share of the items, such as price=0.9 or price=90%.');
}

/** An empty value is most often a shell variable that was not set. */
export function nonEmpty(text: string): string {
  if (text.trim() !== '') return text;
  throw new InvalidArgumentError('It must not be empty.');
}

export function each(text: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(text)];
}

export function columns(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((column) => nonEmpty(column).trim())];
}
