import { setTimeout as sleep } from 'node:timers/promises';
import { pageOf, serve } from './server.js';

/** Page /t{n} links to /t{2n+1}, then /t{2n+2}. */
export function treePage(path: string, size: number): string {
  const n = Number(path.slice(2));
  return pageOf(
    n,
    [2 * n + 1, 2 * n + 2].filter((child) => child < size).map((child) => `/t${child}`),
  );
}

export const cyclicLinks = (n: number) => [7 * n + 1, 13 * n + 5, 31 * n + 11, n + 1].map((m) => m % 5000);

/** 5,000 pages, /0 to /4999, with many paths to each. Page 1 is slow, so its descendants are first reached the long way. */
export function serveCyclicSite(slowFor = 2000) {
  return serve(async ({ path }) => {
    const n = Number(path.slice(1));
    if (n === 1 && slowFor > 0) await sleep(slowFor);
    return pageOf(
      n,
      cyclicLinks(n).map((m) => `/${m}`),
    );
  });
}

/** The least depth of each page of the cyclic site within the limit, counted from 0. */
export function cyclicDepths(limit: number): Map<number, number> {
  const depths = new Map([[0, 0]]);
  for (const [n, depth] of depths) {
    if (depth < limit) for (const m of cyclicLinks(n)) if (!depths.has(m)) depths.set(m, depth + 1);
  }
  return depths;
}

/** /list/0 to /list/{pages - 1}: each has nine `li` items with distinct numbers, and links only to the next. */
export function servePaginatedSite(pages: number, delay = 0) {
  return serve(async ({ path }) => {
    const n = Number(path.split('/')[2]);
    if (delay > 0) await sleep(delay);
    const items = Array.from({ length: 9 }, (_, i) => `<li>${n * 9 + i}</li>`).join('');
    return pageOf(n, n + 1 < pages ? [`/list/${n + 1}`] : []) + `<ul>${items}</ul>`;
  });
}
