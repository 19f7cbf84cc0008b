import { deserialize, serialize } from 'node:v8';
import type { Checkpoint, FlushResult, Pipeline } from '../../core/contracts.js';
import { StateError, UsageError } from '../../core/errors.js';
import type { Fields, PageRef, ResultItems } from '../../core/result-items.js';
import type { Task } from '../../core/task.js';
import { SilklineError } from '../../base/errors.js';
import type { MultiPageModel } from './contracts.js';
import { keyOf, type Model, type PageModel } from './page-model.js';
import { type Change, type Part, Parts, StoredParts } from './parts.js';

const FORMAT_VERSION = 2;
/** Waiting parts are held in memory. */
const MAX_WAITING_CHARACTERS = 64 * 2 ** 20;
const NAMED_IN_WARNING = 5;

/** Format 1 has the parts here. Format 2 has them in the checkpoint's entries. */
interface Stored {
  version: number;
  waiting?: Part[];
  joined?: [whole: string, pages: string[]][];
}

function inOrder(parts: Part[]): Part[] {
  const areNumbers = parts.every(({ page }) => /^\d+$/.test(page));
  return parts.sort((a, b) => (areNumbers ? Number(a.page) - Number(b.page) : a.page < b.page ? -1 : 1));
}

/** The pipeline that holds back each part of a `MultiPageModel`, and turns the last one's item into the whole. */
export class PartJoiner implements Pipeline {
  readonly outputId = 'PartJoiner';
  readonly #models: Map<string | undefined, PageModel>;
  /** Every part seen, whether or not its page is committed yet. */
  readonly #live = new Parts();
  /** Only what committed pages have done, so that a page which fails further on takes no stored part with it. */
  readonly #committed = new StoredParts();
  readonly #staged = new WeakMap<PageRef, Change[]>();
  #task: Task | undefined;

  constructor(models: readonly PageModel[]) {
    this.#models = new Map(models.map((model) => [model.name, model]));
  }

  open(task: Task, checkpoint: Checkpoint, entries: Readonly<Record<string, Checkpoint>> = {}): void {
    this.#task = task;
    const { state, startsOver } = task.getRun();
    if (state === 'shared') {
      throw new UsageError("a MultiPageModel's parts cannot be joined across workers; use a FileCacheQueueScheduler");
    }
    if (checkpoint === undefined || startsOver) return;
    const { version, waiting = [], joined = [] } = checkpoint as Stored;
    if (version > FORMAT_VERSION) {
      throw new StateError(
        'STATE_VERSION',
        `the stored model parts are in format ${version}; upgrade, or start afresh`,
      );
    }
    const changes = [
      ...joined.map(([whole, pages]) => ({ whole, joined: pages })),
      ...waiting.map((part) => ({ waiting: part })),
      ...(Object.values(entries) as Change[]),
    ];
    for (const change of changes) this.#live.apply(change);
    this.#committed.restore(Object.keys(entries), changes);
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
    if (joined) return passOver(item);
    const parts = this.#live.completedBy(part);
    if (!parts) return this.#hold(item, part);
    const models = inOrder(parts).map((each) => this.#rebuild(each) as MultiPageModel);
    const whole = models.reduce((first, next) => first.combine(next)) as Model & MultiPageModel;
    if (typeof whole !== 'object' || whole === null) throw new UsageError(`${part.type}.combine must return a model`);
    item.label.key = keyOf(whole);
    const fields = item.getAll();
    for (const name of Object.keys(fields)) delete fields[name];
    for (const [name, value] of Object.entries(whole)) item.put(name, value);
    this.#stage(item.page, { whole: part.whole, joined: parts.map(({ page }) => page) });
  }

  flush(pages: readonly PageRef[]): FlushResult {
    for (const change of pages.flatMap((page) => this.#staged.get(page) ?? [])) this.#committed.apply(change);
    const entries = this.#committed.takeChanges();
    return this.#task?.getRun().state === 'memory' ? {} : { checkpoint: { version: FORMAT_VERSION }, entries };
  }

  close(): void {
    const { waiting } = this.#committed;
    if (waiting.size === 0) return;
    const named = [...waiting].slice(0, NAMED_IN_WARNING);
    const lacks = named
      .map(([whole, { missing }]) => `${whole} lacks page ${[...missing].slice(0, NAMED_IN_WARNING).join(', ')}`)
      .join('; ');
    this.#task
      ?.getLogger()
      .warn(`multi-page models that are not whole, and so not delivered: ${waiting.size} (${lacks})`);
  }

  /** The parts that are still waiting for others. */
  getWaitingParts(): object[] {
    const waiting = [...this.#committed.waiting.values()].flatMap(({ parts }) => [...parts.values()]);
    return waiting.flatMap<Model>((part) => this.#rebuild(part) ?? []);
  }

  #hold(item: ResultItems, part: Part): void {
    if (this.#live.characters + part.fields.length > MAX_WAITING_CHARACTERS) {
      const problem = `more than ${MAX_WAITING_CHARACTERS / 2 ** 20} MiB of model parts wait for their other pages`;
      throw new SilklineError('MODEL_PARTS_LIMIT', `${problem}; check that those pages are followed`);
    }
    this.#stage(item.page, { waiting: part });
    passOver(item);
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

/** A part's page gives no row, which must not be taken to mean that the whole is gone. */
function passOver(item: ResultItems): void {
  item.page.isPassedOver = true;
  item.setSkip(true);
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
