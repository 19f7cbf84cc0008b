import { hash } from 'node:crypto';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { readIfPresent } from '../../storage/durable-files.js';

/** This many bytes from each end identify a file, wherever it has been moved or copied to. */
const SAMPLE = 4096;

/** An output file as it was at one commit. Format 1 had only the first four fields. */
export interface FileMark {
  run: string;
  /** The bytes up to the end of the last row. */
  length: number;
  digest: string;
  /** The crawl wrote nothing after this, so whatever lies beyond the tail is someone else's. */
  sealed: boolean;
  rows?: number;
  /** The text after the rows, which the next rows overwrite: the footer, and with no rows the header too. */
  tail?: string;
  /** What the file's format has to remember, such as CSV's columns. */
  layout?: unknown;
}

/** A note lies beside a file while the stored mark cannot identify it: during its first rows, and after a rewrite. */
export function notePathOf(path: string): string {
  return `${path}.silkline-note`;
}

export function firstRowsNote(run: string, firstBytes: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`1 ${run}\n`), firstBytes.subarray(0, SAMPLE)]);
}

export function rewriteNote(before: string, after: FileMark): string {
  return `${before}\n${JSON.stringify(after)}\n`;
}

/** The mark that describes the file, which is `mark` unless the file was rewritten since; or else how it differs. */
export async function findMark(path: string, mark: FileMark): Promise<FileMark | string> {
  const size = sizeOf(path);
  if (size === undefined) return 'is missing';
  const note = await readIfPresent(notePathOf(path));
  if (mark.length === 0) {
    const found = firstRowsNote(mark.run, bytesOf(path, 0, Math.min(size, SAMPLE)));
    const isOurs = note?.subarray(0, found.length).equals(found) || (size > 0 && endsAs(path, 0, mark.tail));
    return isOurs ? mark : 'is not the file that the crawl wrote';
  }
  const [before, after, end] = String(note).split('\n');
  const rewritten = before === mark.digest && end === '' ? (JSON.parse(after) as FileMark) : undefined;
  if (rewritten && !differenceFrom(path, size, rewritten)) return rewritten;
  return differenceFrom(path, size, mark) ?? mark;
}

/** Whether the file holds exactly `tail` after its first `length` bytes. */
export function endsAs(path: string, length: number, tail = ''): boolean {
  const bytes = Buffer.from(tail);
  return (sizeOf(path) ?? 0) === length + bytes.length && bytesOf(path, length, bytes.length).equals(bytes);
}

export function digestOf(path: string, length: number): string {
  const size = Math.min(length, SAMPLE);
  return hash('sha256', Buffer.concat([bytesOf(path, 0, size), bytesOf(path, length - size, size)]));
}

/** Undefined if there is no such file. */
export function sizeOf(path: string): number | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() ? stats.size : undefined;
}

function differenceFrom(path: string, size: number, { length, digest, sealed, tail }: FileMark): string | undefined {
  if (size < length) return `has ${size} of the ${length} bytes that the crawl wrote`;
  if (digest !== digestOf(path, length)) return 'is not the file that the crawl wrote';
  return sealed && !endsAs(path, length, tail) ? 'has been added to since the crawl wrote it' : undefined;
}

function bytesOf(path: string, position: number, size: number): Buffer {
  const bytes = Buffer.alloc(size);
  if (size === 0) return bytes;
  const file = openSync(path, 'r');
  try {
    readSync(file, bytes, 0, size, position);
    return bytes;
  } finally {
    closeSync(file);
  }
}
