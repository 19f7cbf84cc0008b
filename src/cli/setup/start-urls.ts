import { UsageError } from '../../core/errors.js';
import { problemWithUrl } from './url-check.js';

/** The URLs on the command line, then those in the `--urls` lists. All are checked. */
export async function startUrlsOf(given: string[], lists: string[]): Promise<string[]> {
  let urls = given.map((url) => url.trim());
  const problem = urls.map(problemWithUrl).find(Boolean);
  if (problem) throw new UsageError(problem);
  for (const list of lists) urls = urls.concat(await (await import('./url-list.js')).readUrlList(list));
  return urls;
}
