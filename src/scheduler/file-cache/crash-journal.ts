import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { renameWhenFreeSync } from '../../storage/durable-files.js';
import type { Frontier } from '../frontier/frontier.js';
import type { IdentityClaim } from '../frontier/identity-claims.js';
import { PENDING } from '../frontier/store.js';
import type { StateFile } from './state-file.js';

/** A request that was out at this many crashes is tried alone, since any that were out with it may be to blame. */
const STRIKES_TO_BE_SUSPECT = 2;
/** A process that is waiting for a server is seldom killed by its page, and often from outside. */
const STRIKES_ALONE = { out: 1, downloaded: 3 };
const STRIKES_TO_FAIL = 8;
/** A page whose commit is held back keeps a suspect waiting no longer than this. */
const LONGEST_WAIT_FOR_COMMIT = 5000;
const LINES_BEFORE_REWRITE = 20_000;

/**
 * What a killed process must leave behind between two commits: its claims on identities and, in a run that follows a
 * crash, which requests were out. From those a later run finds a page that kills the process. Each line of the file is
 * a word and its keys. The file exists only while it has something to say.
 */
export class CrashJournal {
  readonly #path: string;
  readonly #strikes = new Map<string, number>();
  /** When each request that is out was downloaded; Infinity until then. */
  readonly #out = new Map<string, number>();
  #descriptor: number | undefined;
  #lines = 0;

  constructor(
    private readonly file: StateFile,
    private readonly frontier: Frontier,
    private readonly runId: string,
    private readonly followsCrash: boolean,
  ) {
    this.#path = join(file.directory, 'journal');
    const text = file.use(() => (existsSync(this.#path) ? readFileSync(this.#path, 'utf8') : ''));
    const [header, ...lines] = text.split('\n').slice(0, -1);
    if (header === runId) this.#replay(lines);
  }

  get hasSuspects(): boolean {
    return this.#strikes.size > 0;
  }

  /** Fails each request that the process has kept dying on. */
  failKillers(): void {
    for (const [key, strikes] of this.#strikes) {
      if (strikes < STRIKES_TO_FAIL) continue;
      this.frontier.failQueued(
        key,
        'WORKER_DIED',
        'the process kept dying on it, also with no other request in flight',
      );
      this.#strikes.delete(key);
    }
  }

  /** Whether a request may be handed out now, since a suspect goes alone. */
  readonly mayStart = (key: string): boolean => {
    if (this.#strikes.size === 0 || this.#out.size === 0) return true;
    if (![key, ...this.#out.keys()].some((other) => this.#isSuspect(other))) return true;
    const times = [...this.#out.values()];
    return !times.includes(Infinity) && performance.now() - Math.min(...times) > LONGEST_WAIT_FOR_COMMIT;
  };

  /** Records how far a request that was handed out has got. */
  note(stage: 'out' | 'downloaded' | 'back', key: string): void {
    if (!this.followsCrash && !this.hasSuspects) return;
    this.#append(`${stage} ${key}\n`);
    if (stage === 'back') this.#out.delete(key);
    else this.#out.set(key, stage === 'out' ? Infinity : performance.now());
  }

  noteClaim(claim: IdentityClaim): void {
    this.#append(`claim ${claim.join(' ')}\n`);
  }

  /** The request's end has been committed. */
  forget(key: string): void {
    this.#out.delete(key);
    this.#strikes.delete(key);
  }

  /** After a last commit, requests that are still out were not at a crash. */
  close(isCommitted: boolean): void {
    this.#out.clear();
    const isEmpty = !this.hasSuspects && this.frontier.identities.all().length === 0;
    if (isCommitted && !isEmpty) this.file.use(() => this.#rewrite());
    this.#closeFile();
    if (isCommitted && isEmpty) rmSync(this.#path, { force: true });
  }

  #isSuspect(key: string): boolean {
    return (this.#strikes.get(key) ?? 0) >= STRIKES_TO_BE_SUSPECT;
  }

  #replay(lines: readonly string[]): void {
    const out = new Map<string, keyof typeof STRIKES_ALONE>();
    for (const line of lines) {
      const [word, key, ...rest] = line.split(' ');
      const mark = this.frontier.store.getMark(word === 'claim' ? rest[1] : key);
      // A request with no mark was found after the last commit, and will be found again.
      if (mark !== 0 && !(mark & PENDING)) continue;
      if (word === 'claim') this.frontier.identities.take([key, rest[0], rest[1]]);
      else if (word === 'strikes') this.#strikes.set(key, Number(rest[0]));
      else if (word === 'out' || word === 'downloaded') out.set(key, word);
      else out.delete(key);
    }
    for (const [key, stage] of out) {
      const added = this.#isSuspect(key) ? Number(out.size === 1) * STRIKES_ALONE[stage] : 1;
      this.#strikes.set(key, (this.#strikes.get(key) ?? 0) + added);
    }
  }

  #append(line: string): void {
    this.file.use(() => {
      if (this.#descriptor === undefined || ++this.#lines > LINES_BEFORE_REWRITE) this.#rewrite();
      writeFileSync(this.#descriptor as number, line);
    });
  }

  /** Replaces the file, in one step, with the lines that still matter. */
  #rewrite(): void {
    const lines = [
      this.runId,
      ...this.frontier.identities.all().map((claim) => `claim ${claim.join(' ')}`),
      ...[...this.#strikes].map(([key, strikes]) => `strikes ${key} ${strikes}`),
      ...[...this.#out].map(([key, at]) => `${at === Infinity ? 'out' : 'downloaded'} ${key}`),
    ];
    this.#closeFile();
    writeFileSync(`${this.#path}.new`, `${lines.join('\n')}\n`, { mode: 0o600 });
    renameWhenFreeSync(`${this.#path}.new`, this.#path);
    this.#descriptor = openSync(this.#path, 'a');
    this.#lines = 0;
  }

  #closeFile(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
