import type { Policy, PolicyContext } from '../core/outcome.js';
import { HeadersPolicy } from './policies/headers.js';
import { RedirectPolicy } from './policies/redirects.js';
import { RetryPolicy } from './policies/retries.js';

/** The rules of fetching, in the order in which they are asked. */
export function createPolicies(context: PolicyContext): Policy[] {
  return [new HeadersPolicy(context), new RedirectPolicy(context), new RetryPolicy(context.task.getSite())];
}
