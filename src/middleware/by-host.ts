import { LRUCache } from 'lru-cache';

const MAX_HOSTS = 20_000;

/** A map for what is known of each host. When it is full, the host that was used least recently is forgotten. */
export function byHost<Known extends {}>(): LRUCache<string, Known> {
  // With `max`, the cache would allocate room for all of them at once.
  return new LRUCache({ maxSize: MAX_HOSTS, sizeCalculation: () => 1 });
}
