import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { tempDir } from './temp.js';

/** The built command. */
export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export interface CliOptions {
  /** Default: an empty folder. */
  cwd?: string;
  env?: Record<string, string>;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningCli {
  child: ChildProcessWithoutNullStreams;
  /** What has been printed so far. */
  output: { stdout: string; stderr: string };
  ended: Promise<CliResult>;
}

/** Starts any program. It is killed if it outlives the test. */
export function startProgram(program: string, args: string[], { cwd = tempDir(), env }: CliOptions = {}): RunningCli {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

export function startCli(args: string[], options?: CliOptions): RunningCli {
  return startProgram(process.execPath, [CLI, ...args], options);
}

/** Runs `silkline ...args` to its end. */
export function cli(args: string[], options: CliOptions & { input?: string | Uint8Array } = {}): Promise<CliResult> {
  const { child, ended } = startCli(args, options);
  child.stdin.on('error', () => {}).end(options.input);
  return ended;
}

export function jsonLines(text: string) {
  return text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
}

/** The rows that a command prints. It must exit 0. */
export async function rowsOf(...command: Parameters<typeof cli>) {
  const { code, stdout, stderr } = await cli(...command);
  expect(code, stderr).toBe(0);
  return jsonLines(stdout);
}

/** Expects nothing but one line of error, and this exit code. */
export function expectRefusal({ code, stdout, stderr }: CliResult, exitCode: number, message: RegExp): void {
  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toMatch(message);
  expect({ code, stdout }).toEqual({ code: exitCode, stdout: '' });
}

/** A temporary folder that holds these files. */
export function folderOf(files: Record<string, string | Uint8Array>): string {
  const dir = tempDir();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}
