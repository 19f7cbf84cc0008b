import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { RequestData } from '../../core/request-data.js';
import { Request } from '../../core/request.js';
import type { Fingerprinter } from '../fingerprint.js';
import type { Channel, Operation } from './channel.js';

const RETRIES_AT_ONCE = 1000;

/** A request as operations end: what Lua needs to queue it, and the JSON that it never reads. */
export function queueFieldsOf(request: Request, json = JSON.stringify(request.data)): Operation {
  return [request.getPriority(), request.address.origin.host, json];
}

/** Compresses the newest cut pages, once there are enough. Those had a link beyond the limit, and are kept for deepening. */
export async function packCutPages(channel: Channel): Promise<void> {
  const tail = await channel.ask<[] | [size: number, lines: string, sha: string]>(['readCutTail']);
  if (tail.length === 0) return;
  const [size, lines, sha] = tail;
  void channel.write(['packCutTail', size, sha, deflateRawSync(lines).toString('base64')]);
}

/** Queues a revisit of each page that a lower limit had cut. Every worker that joins helps, so a crash loses none. */
export async function revisitCutPages(channel: Channel, fingerprint: Fingerprinter): Promise<void> {
  for (;;) {
    const [chunk, sha] = await channel.ask<string[]>(['readCut']);
    if (chunk === undefined) return;
    const lines = chunk.startsWith('{') ? chunk : inflateRawSync(Buffer.from(chunk, 'base64')).toString();
    const revisits = lines.split('\n').flatMap((json) => {
      const request = new Request(JSON.parse(json) as RequestData);
      return ['deepen', fingerprint(request), ...queueFieldsOf(request, json)];
    });
    void channel.write([...revisits, 'deepened', sha]);
  }
}

/** Queues the requests that were led to `target` again, by default all that are listed, and says how many there were. */
export async function requeueRedirected(channel: Channel, target = 'listed'): Promise<number> {
  for (let [total, from] = [0, `[${target} `]; ;) {
    const [queued, last] = await channel.ask<[number, string?]>([
      'requeueRedirected',
      from,
      `(${target}!`,
      RETRIES_AT_ONCE,
    ]);
    if (last === undefined) return total;
    [total, from] = [total + queued, `(${last}`];
  }
}

/** Queues the listed redirects, and what had failed when the `sequence` counter stood at `upTo`. Says how many. */
export async function retryFailures(channel: Channel, upTo: number): Promise<number> {
  for (let total = await requeueRedirected(channel); ;) {
    const retried = await channel.ask<number>(['retry', upTo, RETRIES_AT_ONCE]);
    total += retried;
    if (retried < RETRIES_AT_ONCE) return total;
  }
}
