import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { renameWhenFreeSync } from '../../storage/durable-files.js';
import type { Frontier } from '../frontier/frontier.js';
import type { IdentityClaim } from '../frontier/identity-claims.js';
import { PENDING } from '../frontier/store.js';
import type { StateFile } from './state-file.js';

/** How far a request has got: it waits for the server, is with the processor and the pipelines, or waits for its commit. */
const STAGES = ['out', 'downloaded', 'visited'] as const;
type Stage = (typeof STAGES)[number];
/** The strikes for being out at a crash. A process that is only waiting is seldom killed by its page, and often from outside. */
const STRIKES = { out: 1, downloaded: 2, visited: 1 };
const STRIKES_ALONE = { out: 1, downloaded: 3, visited: 1 };
/** From here on a request is tried alone, since any that were out with it may be to blame. */
const STRIKES_TO_BE_SUSPECT = 4;
const STRIKES_TO_FAIL = 10;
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
  /** `stage` is the furthest that the request had got at any crash. */
  readonly #strikes = new Map<string, { count: number; stage: Stage }>();
  readonly #out = new Map<string, { stage: Stage; since: number }>();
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
    for (const [key, { count }] of this.#strikes) {
      if (count < STRIKES_TO_FAIL) continue;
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
    const latest = performance.now() - LONGEST_WAIT_FOR_COMMIT;
    return [...this.#out.values()].every(({ stage, since }) => stage !== 'out' && since < latest);
  };

  /** Records how far a request that was handed out has got. */
  note(stage: Stage | 'back', key: string): void {
    if (!this.followsCrash && !this.hasSuspects) return;
    this.#append(`${stage} ${key}\n`);
    if (stage === 'back') this.#out.delete(key);
    else this.#out.set(key, { stage, since: performance.now() });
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
    return (this.#strikes.get(key)?.count ?? 0) >= STRIKES_TO_BE_SUSPECT;
  }

  #replay(lines: readonly string[]): void {
    const out = new Map<string, Stage>();
    for (const line of lines) {
      const [word, key, ...rest] = line.split(' ');
      const mark = this.frontier.store.getMark(word === 'claim' ? rest[1] : key);
      // A request with no mark was found after the last commit, and will be found again.
      if (mark !== 0 && !(mark & PENDING)) continue;
      if (word === 'claim') this.frontier.identities.take([key, rest[0], rest[1]]);
      else if (word === 'strikes') this.#strikes.set(key, { count: Number(rest[0]), stage: rest[1] as Stage });
      else if (word === 'back') out.delete(key);
      else out.set(key, word as Stage);
    }
    for (const [key, stage] of out) {
      // A request that has got further than at any earlier crash did not cause those.
      if (STAGES.indexOf(stage) > STAGES.indexOf(this.#strikes.get(key)?.stage ?? stage)) this.#strikes.delete(key);
      const added = this.#isSuspect(key) ? Number(out.size === 1) * STRIKES_ALONE[stage] : STRIKES[stage];
      const earlier = this.#strikes.get(key) ?? { count: 0, stage };
      this.#strikes.set(key, { ...earlier, count: earlier.count + added });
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
      ...[...this.#strikes].map(([key, { count, stage }]) => `strikes ${key} ${count} ${stage}`),
      ...[...this.#out].map(([key, { stage }]) => `${stage} ${key}`),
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
