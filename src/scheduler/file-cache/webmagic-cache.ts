import { createReadStream, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseAddress } from '../../core/web/address.js';
import { StateError } from '../../core/errors.js';
import { Request } from '../../core/request.js';
import type { Task } from '../../core/task.js';

const SUFFIX = '.urls.txt';

/**
 * Pushes every URL in a WebMagic file cache that is in `directory`, and only reads its files. Its cursor runs ahead of
 * the pages that were done, so it is ignored. Depths were never stored: each URL becomes a start request.
 */
export async function importWebMagicCache(
  directory: string,
  task: Task,
  push: (request: Request) => unknown,
): Promise<void> {
  const path = findList(directory, task.getUUID());
  if (!path) return;
  let [imported, ignored] = [0, 0];
  // What is left at the end has no line end: a URL that a kill cut short.
  let rest = '';
  for await (const chunk of createReadStream(path, 'utf8')) {
    const lines = (rest + (chunk as string)).split('\n');
    rest = lines.pop() as string;
    for (const line of lines.map((text) => text.trim()).filter(Boolean)) {
      const address = parseAddress(line);
      if (address) {
        await push(new Request(line).copyAt(address));
        imported++;
      } else ignored++;
    }
  }
  task.getLogger().info(`imported ${imported} URLs from ${path}`);
  if (ignored > 0) task.getLogger().warn(`${ignored} lines of ${path} are not http or https URLs, and were left out`);
}

function findList(directory: string, uuid: string): string | undefined {
  const lists = readdirSync(directory).filter((name) => name.endsWith(SUFFIX));
  const name = lists.length > 1 ? lists.find((list) => list === uuid + SUFFIX) : lists[0];
  if (name || lists.length === 0) return name && join(directory, name);
  const names = lists.map((list) => list.slice(0, -SUFFIX.length)).join(', ');
  throw new StateError(
    'OTHER_CRAWL',
    `${directory} holds several WebMagic caches (${names}); choose one with setUUID or --name`,
  );
}
