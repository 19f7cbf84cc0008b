/** The version of what the keys hold. Format 2 only adds to format 1, so the upgrade rewrites nothing. */
export const FORMAT = 2;

/** A crawl's keys, in the order that every script receives them. */
export const KEY_NAMES = [
  'crawl', // The format, the run and the depth options.
  'counters', // The statistics, by name.
  'marks', // Each seen page's least depth and flags, under its 12-byte fingerprint; and each delivered identity.
  'requests', // Whole requests that are queued or leased.
  'queue', // Their order within each host.
  'delayed', // Those that wait for a time.
  'hosts', // With the next three: each host's requests in flight, their depths, its next time and its limits.
  'paces',
  'ready',
  'resting',
  'leases', // Which worker has which request.
  'claims', // Which request may deliver which page or identity.
  'failures', // Failed requests with their causes.
  'failed', // Their order.
  'cut', // With its tail: the pages that had a link beyond the level limit, compressed, for deepening.
  'cut_tail',
  'cookies', // The cookie jar.
  'cookie_log', // The order of its changes.
  'checkpoints', // The outputs' places in this run.
  'old_checkpoints', // Their places in earlier runs.
  'workers', // When each worker's lease ends.
  'replies', // Each worker's last reply, for a call that is sent twice.
  'feeding', // The start URLs that a worker is moving into the queue.
  'redirects', // Requests that temporary redirects led elsewhere.
  'redirect_targets', // Their index by target.
  'orphans', // Pages that a lost worker had claimed, and may have written.
] as const;

export function startUrlsKey(name: string): string {
  return `${name}:start_urls`;
}

/**
 * The crawl's own keys, then the start URLs' key. That one has no hash tag, so a Cluster hashes the whole of it; with
 * the whole of it as their tag, the others share its slot.
 */
export function keysOf(name: string): string[] {
  const startUrls = startUrlsKey(name);
  return [...KEY_NAMES.map((key) => `silkline:{${startUrls}}:${key}`), startUrls];
}
