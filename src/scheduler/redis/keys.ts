/** The version of what the keys hold. Format 2 only adds to format 1, so the upgrade rewrites nothing. */
export const FORMAT = 2;

/** A crawl's keys, in the order that every script receives them. docs/redis.md says what each holds. */
export const KEY_NAMES = [
  'crawl',
  'counters',
  'marks',
  'requests',
  'queue',
  'delayed',
  'hosts',
  'paces',
  'ready',
  'resting',
  'leases',
  'claims',
  'failures',
  'failed',
  'cut',
  'cut_tail',
  'cookies',
  'cookie_log',
  'checkpoints',
  'old_checkpoints',
  'workers',
  'replies',
  'feeding',
  'redirects',
  'redirect_targets',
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
