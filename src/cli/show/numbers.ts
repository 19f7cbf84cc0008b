/** With thousands separators. `Intl` would add several milliseconds to every start-up. */
export function number(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(?:\d{3})+$)/g, ',');
}

export function count(amount: number, noun: string): string {
  return `${number(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function rate(perSecond: number): string {
  return perSecond < 10 ? perSecond.toFixed(1) : number(perSecond);
}

/** Rounded so that only all is 100% and only none is 0%. */
export function percent(share: number): string {
  return share > 0 && share < 0.01 ? '<1%' : `${Math.floor(share * 100 + 1e-9)}%`;
}

export function duration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 60) return `${(milliseconds / 1000).toFixed(seconds < 10 && milliseconds % 1000 ? 1 : 0)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A table of counts, greatest first. */
export function ranked(counts: Record<string, number>): [string, number][] {
  return Object.entries(counts).sort(([, a], [, b]) => b - a);
}

/** Pages by depth in at most `most` rows: a long chain of pages has its depths grouped. */
export function depthRows(pagesByDepth: Record<number, number>, most: number): [string, number][] {
  const rows = Object.entries(pagesByDepth);
  const size = Math.max(1, Math.ceil(rows.length / most));
  return Array.from({ length: Math.ceil(rows.length / size) }, (_, index) => {
    const group = rows.slice(index * size, (index + 1) * size);
    const label = group.length === 1 ? group[0][0] : `${group[0][0]}-${group[group.length - 1][0]}`;
    return [label, group.reduce((sum, [, pages]) => sum + pages, 0)];
  });
}
