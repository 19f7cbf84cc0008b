import { deserialize, serialize } from 'node:v8';
import type { Checkpoint, FlushResult, Pipeline } from '../../core/contracts.js';
import { StateError, UsageError } from '../../core/errors.js';
import type { Fields, PageRef, ResultItems } from '../../core/result-items.js';
import type { Task } from '../../core/task.js';
import { SilklineError } from '../../base/errors.js';
import type { MultiPageModel } from './contracts.js';
import { keyOf, type Model, type PageModel } from './page-model.js';

const FORMAT_VERSION = 1;
/** The checkpoint is stored whole at each commit, so what waits in it is bounded. */
const MAX_WAITING_CHARACTERS = 64 * 2 ** 20;
/** Enough to recognise the parts that a kill has replayed. */
const STORED_WHOLES = 1000;
const NAMED_IN_WARNING = 5;

interface Part {
  type: string;
  /** Names the whole: the model and its page key. */
  whole: string;
  page: string;
  otherPages: string[];
  /** In base64 of V8's format, which keeps dates and big integers. */
  fields: string;
}

type Change = { waiting: Part } | { whole: string; joined: string[] };

interface Stored {
  version: number;
  waiting: Part[];
  joined: [whole: string, pages: string[]][];
}

/** The parts that wait, and the pages of the wholes that are joined. */
class Parts {
  readonly waiting = new Map<string, Map<string, Part>>();
  readonly joined = new Map<string, string[]>();
  characters = 0;

  constructor(private readonly maxJoined = Infinity) {}

  apply(change: Change): void {
    if ('joined' in change) {
      for (const { fields } of this.waiting.get(change.whole)?.values() ?? []) this.characters -= fields.length;
      this.waiting.delete(change.whole);
      this.joined.set(change.whole, change.joined);
      if (this.joined.size > this.maxJoined) this.joined.delete(this.joined.keys().next().value as string);
      return;
    }
    const part = change.waiting;
    const parts = this.waiting.get(part.whole) ?? new Map<string, Part>();
    if (this.joined.has(part.whole) || parts.has(part.page)) return;
    this.waiting.set(part.whole, parts.set(part.page, part));
    this.characters += part.fields.length;
  }

  allWaiting(): Part[] {
    return [...this.waiting.values()].flatMap((parts) => [...parts.values()]);
  }
}

function missingFrom(parts: ReadonlyMap<string, Part>): string[] {
  const known = new Set([...parts.values()].flatMap(({ otherPages }) => otherPages));
  return [...known].filter((page) => !parts.has(page));
}

function inOrder(parts: Part[]): Part[] {
  const areNumbers = parts.every(({ page }) => /^\d+$/.test(page));
  return parts.sort((a, b) => (areNumbers ? Number(a.page) - Number(b.page) : a.page < b.page ? -1 : 1));
}

/** The pipeline that holds back each part of a `MultiPageModel`, and turns the last one's item into the whole. */
export class PartJoiner implements Pipeline {
  readonly #models: Map<string | undefined, PageModel>;
  /** Every part seen, whether or not its page is committed yet. */
  readonly #live = new Parts();
  /** Only what committed pages have done, so that a page which fails further on takes no stored part with it. */
  readonly #committed = new Parts(STORED_WHOLES);
  readonly #staged = new WeakMap<PageRef, Change[]>();
  #task: Task | undefined;
  #isChanged = true;

  constructor(models: readonly PageModel[]) {
    this.#models = new Map(models.map((model) => [model.name, model]));
  }

  open(task: Task, checkpoint: Checkpoint): void {
    this.#task = task;
    const { state, startsOver } = task.getRun();
    if (state === 'shared') {
      throw new UsageError("a MultiPageModel's parts cannot be joined across workers; use a FileCacheQueueScheduler");
    }
    if (checkpoint === undefined || startsOver) return;
    const { version, waiting, joined } = checkpoint as Stored;
    if (version !== FORMAT_VERSION) {
      throw new StateError(
        'STATE_VERSION',
        `the stored model parts are in format ${version}; upgrade, or start afresh`,
      );
    }
    for (const parts of [this.#live, this.#committed]) {
      for (const [whole, pages] of joined) parts.apply({ whole, joined: pages });
      for (const part of waiting) parts.apply({ waiting: part });
    }
  }

  process(item: ResultItems): void {
    const pageModel = this.#models.get(item.label.type);
    if (!pageModel) return;
    const part = partOf(pageModel, item.getAll());
    const joined = this.#live.joined.get(part.whole);
    if (joined && !joined.includes(part.page)) {
      const problem = `page ${part.page} of ${part.whole} came after pages ${joined.join(', ')} were delivered as whole`;
      throw new SilklineError('BAD_MODEL_PART', `${problem}; have getOtherPages name it`);
    }
    // The same part again: replayed after a kill, or under a second URL.
    if (joined) return void item.setSkip(true);
    const parts = new Map(this.#live.waiting.get(part.whole)).set(part.page, part);
    if (missingFrom(parts).length > 0) return this.#hold(item, part);
    const models = inOrder([...parts.values()]).map((each) => this.#rebuild(each) as MultiPageModel);
    const whole = models.reduce((first, next) => first.combine(next)) as Model & MultiPageModel;
    if (typeof whole !== 'object' || whole === null) throw new UsageError(`${part.type}.combine must return a model`);
    item.label.key = keyOf(whole);
    const fields = item.getAll();
    for (const name of Object.keys(fields)) delete fields[name];
    for (const [name, value] of Object.entries(whole)) item.put(name, value);
    this.#stage(item.page, { whole: part.whole, joined: [...parts.keys()] });
  }

  flush(pages: readonly PageRef[]): FlushResult {
    for (const change of pages.flatMap((page) => this.#staged.get(page) ?? [])) {
      this.#committed.apply(change);
      this.#isChanged = true;
    }
    if (!this.#isChanged || this.#task?.getRun().state === 'memory') return {};
    this.#isChanged = false;
    const stored: Stored = {
      version: FORMAT_VERSION,
      waiting: this.#committed.allWaiting(),
      joined: [...this.#committed.joined],
    };
    return { checkpoint: stored };
  }

  close(): void {
    const { waiting } = this.#committed;
    if (waiting.size === 0) return;
    const named = [...waiting].slice(0, NAMED_IN_WARNING);
    const lacks = named.map(([whole, parts]) => `${whole} lacks page ${missingFrom(parts).join(', ')}`).join('; ');
    this.#task
      ?.getLogger()
      .warn(`multi-page models that are not whole, and so not delivered: ${waiting.size} (${lacks})`);
  }

  /** The parts that are still waiting for others. */
  getWaitingParts(): object[] {
    return this.#committed.allWaiting().flatMap<Model>((part) => this.#rebuild(part) ?? []);
  }

  #hold(item: ResultItems, part: Part): void {
    if (this.#live.characters + part.fields.length > MAX_WAITING_CHARACTERS) {
      const problem = `more than ${MAX_WAITING_CHARACTERS / 2 ** 20} MiB of model parts wait for their other pages`;
      throw new SilklineError('MODEL_PARTS_LIMIT', `${problem}; check that those pages are followed`);
    }
    this.#stage(item.page, { waiting: part });
    item.setSkip(true);
  }

  #stage(page: PageRef, change: Change): void {
    this.#live.apply(change);
    const changes = this.#staged.get(page) ?? [];
    changes.push(change);
    this.#staged.set(page, changes);
  }

  #rebuild({ type, fields }: Part): Model | undefined {
    return this.#models.get(type)?.rebuild(deserialize(Buffer.from(fields, 'base64')) as Fields);
  }
}

function partOf(pageModel: PageModel, fields: Fields): Part {
  const type = pageModel.name;
  const model = pageModel.rebuild(fields) as MultiPageModel;
  const [key, page] = [model.getPageKey(), model.getPage()];
  if (key == null || page == null) {
    throw new SilklineError('BAD_MODEL_PART', `${type}.${key == null ? 'getPageKey' : 'getPage'} returned no value`);
  }
  return {
    type,
    whole: `${type} ${JSON.stringify(key)}`,
    page: String(page),
    otherPages: Array.from(model.getOtherPages() ?? [], String),
    fields: serialize(fields).toString('base64'),
  };
}
