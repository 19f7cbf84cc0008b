import { Command, CommanderError, Option } from 'commander';
import { UsageError } from '../core/errors.js';
import { VERSION } from '../base/own-package.js';
import { EXIT } from './exit.js';
import { addCrawlFlags } from './flags.js';
import { addFetchFlags } from './flags/fetching.js';
import { addRowFlags } from './flags/rows.js';
import { nonEmpty, whole } from './flags/values.js';
import type { Terminal } from './terminal.js';

/** What other crawlers call a flag. Spelling alone would not lead from theirs to ours. */
const ALSO_KNOWN_AS: [RegExp, string][] = [
  [/^(?:--(?:max-)?(?:depth|level)(?:-limit)?|-[dl])$/, '--level-limit'],
  [/^--(?:concurrency|parallel|jobs)$/, '--threads'],
  [/^--(?:download-)?delay$/, '--sleep'],
  [/^--(?:resume|jobdir)$/, '--state'],
  [/^--(?:force|overwrite)$/, '--replace'],
  [/^--offline$/, '--cache-mode offline'],
  [/^(?:--quiet|-q)$/, '--log-level error'],
  [/^(?:--verbose|-v)$/, '--log-level debug'],
];

const EXIT_CODES = `
Exit codes:
  0    finished; a link to a 404 or 410 is listed, but is an answer
  1    could not start or go on, or no start URL could be fetched
  2    a mistake on the command line
  3    finished with gaps: pages failed, or an expectation was missed
  130  interrupted; with --state or --redis, the same command resumes`;

function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  silkline ${command}`).join('\n')}`;
}

function addStateArgument(command: Command): Command {
  return command
    .argument('[state]', 'the folder given to --state, or the URL given to --redis')
    .addOption(new Option('--state <dir>').hideHelp().conflicts('redis'))
    .addOption(new Option('--redis <url>').hideHelp())
    .option('--name <name>', "a Redis crawl's name", nonEmpty);
}

/** Runs a command line, and resolves to its exit code. Each command's code is loaded only when it is the one asked for. */
export async function runProgram(args: string[], terminal: Terminal): Promise<number> {
  let code: number = EXIT.ok;
  const program = new Command('silkline')
    .description('A web crawler with exact depth and exact resume.')
    .version(VERSION)
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText(
      'after',
      examples(
        'crawl https://example.com --level-limit 2',
        'run spider.ts https://example.com -o items.db --state state',
        'crawl --help',
      ),
    );

  addCrawlFlags(addRowFlags(program.command('crawl')))
    .summary('crawl a site with no code')
    .description("Crawls the start URLs' sites, and gives a row of url, depth, status and title for each page.")
    .argument('[url...]', 'where to start')
    .addHelpText(
      'after',
      examples(
        'crawl https://example.com --level-limit 3 -o pages.csv',
        "crawl https://example.com --follow /products --css price=.price --css 'image=img@src'",
        'crawl https://example.com --sitemap --state state --recrawl -o site.db',
        'crawl --urls list.txt --level-limit 1',
      ) + `\n${EXIT_CODES}`,
    )
    .action(async (urls, flags) => {
      code = await (await import('./commands/crawl.js')).crawl(urls, flags, terminal);
    });

  addCrawlFlags(program.command('run'))
    .summary('run a spider from a .ts or .js file')
    .description(
      "Runs a file's default export: a processor, a Spider or a ContainerModule. A flag that is not given leaves the file's own setting alone.",
    )
    .argument('<file>', 'a .ts or .js file; it needs no tsconfig')
    .argument('[url...]', 'where to start')
    .addHelpText(
      'after',
      examples(
        'run shop.ts https://example.com --state state -o shop.db --key sku',
        'run shop.ts https://example.com --cache cache --cache-mode replay',
        'run shop.ts --redis redis://localhost:6379 --name shop --wait -o postgres://localhost/shop',
      ) + `\n${EXIT_CODES}`,
    )
    .action(async (file, urls, flags) => {
      code = await (await import('./commands/run.js')).run(file, urls, flags, terminal);
    });

  addStateArgument(program.command('status'))
    .summary("show a stored crawl's counts and failures")
    .description("Shows a stored crawl's pages by depth, and its failed URLs with their causes, also while it runs.")
    .option('--limit <n>', 'the most failed URLs to list (default: 100, or all with --json)', whole(0))
    .option('--json', 'print every count, shape and failure as one JSON object')
    .option('--retry-failed', 'queue the failed pages again')
    .addHelpText('after', examples('status state', 'status redis://localhost:6379 --name shop --retry-failed'))
    .action(async (state, flags) => (await import('./commands/status.js')).status(state, flags));

  addStateArgument(program.command('report'))
    .summary('write an HTML report on a stored crawl')
    .description(
      "Writes one HTML file: pages by depth, the rate, statuses, slow hosts, failures and each field's fill rate.",
    )
    .option('-o, --output <file>', 'where to write it; - is stdout', nonEmpty, 'report.html')
    .option('--replace', 'overwrite a file that is not an earlier report')
    .addHelpText('after', examples('report state', 'report redis://localhost:6379 --name shop -o shop.html'))
    .action(async (state, flags) => (await import('./commands/report.js')).report(state, flags, terminal));

  program
    .command('changes')
    .summary('show what the latest crawl changed in a table')
    .description('Shows the rows that the latest crawl with --track-changes found new, changed, gone or back again.')
    .argument('<target>', 'the database that was given to -o')
    .option('--table <name>', 'the SQL table (default: items)', nonEmpty)
    .option(
      '--since <time>',
      'every crawl that began since then: 2026-03-01, 2026-03-01T06:00Z, or an age such as 7d',
      nonEmpty,
    )
    .option('--json', 'print a line of { change, key, before, after } for each')
    .addHelpText(
      'after',
      examples('changes site.db', 'changes postgres://localhost/shop --table products --since 7d --json'),
    )
    .action(async (target, flags) => (await import('./commands/changes.js')).changes(target, flags));

  const shell = program
    .command('shell')
    .summary('try selectors on a page')
    .description('Opens a REPL on one page, or prints every match of one selector.')
    .argument('<url-or-file>', 'the page')
    .addOption(
      new Option('--css <selector>', "print each match's text, or with selector@attr its attribute").conflicts('xpath'),
    )
    .option('--xpath <expr>', "print each match's text or value");
  addFetchFlags(shell)
    .addHelpText(
      'after',
      examples(
        'shell https://example.com',
        "shell https://example.com --css 'a@href'",
        "shell saved.html --xpath '//h1'",
      ),
    )
    .action(async (source, flags) => {
      code = await (await import('./commands/shell.js')).shell(source, flags, terminal);
    });

  program
    .command('init')
    .summary('start a typed project')
    .description(
      'Writes a small project: a processor, a module that wires it to SQLite, and a test that needs no network.',
    )
    .argument('[dir]', 'the folder to write it in', nonEmpty, 'my-spider')
    .addHelpText('after', examples('init shop-spider'))
    .action(async (dir) => (await import('./commands/init.js')).init(dir, terminal));

  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return EXIT.ok;
    if (error.code === 'commander.help') return EXIT.usage;
    throw new UsageError(explain(error, args));
  }
  return code;
}

/** Commander's complaint as one line. What it is about is found from its code and the arguments. */
function explain({ code, message }: CommanderError, [command, ...args]: string[]): string {
  let problem = message.replace(/^error: /, '').replaceAll('\n', ' ');
  if (code === 'commander.unknownCommand' && /^https?:/.test(command))
    return `${problem} (Did you mean "silkline crawl ${command}"?)`;
  if (!code.startsWith('commander.unknown')) return problem;
  for (const arg of [command, ...args].filter((given) => given.startsWith('-'))) {
    const [flag] = arg.split('=');
    const ours = /^(?:crawl|run)$/.test(command) && ALSO_KNOWN_AS.find(([theirs]) => theirs.test(flag))?.[1];
    if (ours) return `unknown option '${flag}' (Did you mean ${ours}?)`;
    // The value of a mistyped flag may be a secret.
    problem = problem.replace(arg, () => flag);
  }
  return `${problem} (see --help)`;
}
