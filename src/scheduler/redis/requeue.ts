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

/** Queues the requests that had failed when the `sequence` counter stood at `upTo`, and says how many there were. */
export async function retryFailures(channel: Channel, upTo: number): Promise<number> {
  for (let total = 0; ;) {
    const retried = await channel.ask<number>(['retry', upTo, RETRIES_AT_ONCE]);
    total += retried;
    if (retried < RETRIES_AT_ONCE) return total;
  }
}
