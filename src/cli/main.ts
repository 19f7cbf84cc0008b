#!/usr/bin/env node
import { describeError, EXIT, exitCodeOfError } from './exit.js';
import { runProgram } from './program.js';
import { Terminal } from './terminal.js';

const args = process.argv.slice(2);
// Read ahead of the parser, whose own complaints must be JSON too.
const terminal = new Terminal(/(?:^|\0)--log-format[\0=]json(?:\0|$)/.test(args.join('\0')));

/** Exits once the output is written, even if the user's code has left a connection or a timer open. */
function exit(code: number): void {
  process.exitCode = code;
  process.removeAllListeners('beforeExit');
  process.stdout.write('', () => process.stderr.write('', () => process.exit()));
}

function fail(error: unknown): void {
  const code = exitCodeOfError(error);
  if (code !== EXIT.ok) terminal.error(describeError(error));
  exit(code);
}

// A failed write is reported to its writer. Without a listener it would also be thrown.
process.stdout.on('error', () => {});
process.stderr.on('error', () => {});
process.on('uncaughtException', fail);
// The first time that Node has nothing left to do, a running crawl names the page that it is stuck on.
process.once('beforeExit', () =>
  setImmediate(() =>
    process.once('beforeExit', () => fail('the crawl cannot go on: it waits for a promise that nothing will settle')),
  ),
);
if (terminal.isJson) process.removeAllListeners('warning').on('warning', ({ message }) => terminal.note(message));

runProgram(args, terminal).then(exit, fail);
