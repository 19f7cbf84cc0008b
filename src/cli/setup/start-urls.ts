import { messageOf } from '../../base/errors.js';
import { UsageError } from '../../core/errors.js';
import { problemWithUrl } from '../../core/web/url-check.js';
import { readUrlList } from '../../core/web/url-list.js';

/** The URLs on the command line, then those in the `--urls` lists. All are checked. */
export async function startUrlsOf(given: string[], lists: string[]): Promise<string[]> {
  let urls = given.map((url) => url.trim());
  const problem = urls.map(problemWithUrl).find(Boolean);
  if (problem) throw new UsageError(problem);
  for (const list of lists) {
    const listed = await readUrlList(list === '-' ? process.stdin : list).catch((cause: UsageError) => {
      throw new UsageError(`--urls ${list}: ${messageOf(cause.cause)}`, { cause });
    });
    urls = urls.concat(listed);
  }
  return urls;
}
