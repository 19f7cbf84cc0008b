import { setTimeout as sleep } from 'node:timers/promises';
import type { Next } from '../../core/contracts.js';
import { PageError } from '../../core/errors.js';
import type { Page } from '../../core/page.js';
import type { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';
import { showUrl } from '../../core/web/address.js';
import { gapLeft } from '../../core/web/backoff.js';
import { followRedirect, locationOf } from '../../core/web/redirects.js';

/** `task.fetch`: sends a request and each of its hops at once, past the queue. */
export async function fetchAside(given: Request, task: Task, send: Next): Promise<Page> {
  const { sleepTime, maxRedirects } = task.getSite().settings;
  const transfer = { ...given.transfer, isSide: true };
  for (let request = given.copyAt(given.address); ;) {
    const { href, origin } = request.address;
    request.transfer = transfer;
    const page = await send(request);
    const gap = gapLeft(sleepTime, page);
    task.delayHost(origin.host, { pause: gap });
    const location = locationOf(page);
    if (location === undefined) return page;
    request.data.startedPrivate ??= page.init.privateAddress;
    request = followRedirect(request, page.getStatusCode(), location, transfer.maxRedirects ?? maxRedirects);
    if (request.data.body && request.address.origin.host !== origin.host) {
      const problem = `it asks for the request's body to be sent to another host, at ${showUrl(request.getUrl())}`;
      throw new PageError('BAD_REDIRECT', href, problem);
    }
    if (gap > 0) await sleep(gap);
  }
}
