import { EXIT } from '../exit.js';
import { blaming } from '../../core/checks.js';
import type { FetchFlags } from '../flags/fetching.js';
import { openPage } from '../open-page.js';
import { compilePick } from '../../processor/site/pick.js';
import { printable } from '../../core/logger.js';
import { type Terminal, writeStdout } from '../terminal.js';

/** `silkline shell`. With a selector it prints the matches and, like grep, fails if there is none. */
export async function shell(
  source: string,
  flags: FetchFlags & { css?: string; xpath?: string },
  terminal: Terminal,
): Promise<number> {
  const kind = flags.css === undefined ? 'xpath' : 'css';
  const expression = flags[kind];
  if (expression === undefined) {
    const { openRepl } = await import('../repl.js');
    await openRepl(await openPage(source, flags), (next) => openPage(next, flags), terminal);
    return EXIT.ok;
  }
  const pick = blaming(`--${kind}`, () => compilePick(kind, expression));
  const page = await openPage(source, flags);
  if (page.getStatusCode() >= 300) terminal.note(`The server answered ${page.getStatusCode()}.`);
  const matches = pick(page.getHtml()).all();
  await writeStdout(matches.map((match) => `${printable(match)}\n`).join(''));
  if (matches.length > 0) return EXIT.ok;
  terminal.note(`Nothing matches ${expression}`);
  return EXIT.failed;
}
