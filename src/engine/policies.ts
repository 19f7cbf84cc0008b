import type { Policy, PolicyContext } from './outcome.js';
import { HeadersPolicy } from '../middleware/headers.js';
import { HostPaces } from '../middleware/host-paces.js';
import { RedirectPolicy } from './redirects.js';
import { RetryPolicy } from './retries.js';
import { RobotsPolicy } from '../middleware/robots.js';
import { ThrottlePolicy } from '../middleware/throttle.js';

/** The rules of fetching, in the order in which they are asked. The throttle must see a failure before it becomes a retry. */
export function createPolicies(context: PolicyContext): Policy[] {
  const site = context.task.getSite();
  const paces = new HostPaces((host, pace) => context.delayHost(host, pace));
  const headers = new HeadersPolicy(context);
  return [
    ...(site.settings.obeyRobots ? [new RobotsPolicy(context, paces, headers)] : []),
    new ThrottlePolicy(context, paces),
    headers,
    new RedirectPolicy(context),
    new RetryPolicy(site),
  ];
}
