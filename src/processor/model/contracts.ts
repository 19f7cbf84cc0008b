import type { MaybePromise } from '../../core/contracts.js';
import type { Page } from '../../core/page.js';
import type { Task } from '../../core/task.js';

/** A decorated class. Its constructor takes no arguments. */
export type ModelClass<T extends object = object> = new () => T;

/** Receives the models of the classes that it was registered with. A throw fails the page, as in any pipeline. */
export interface PageModelPipeline<T> {
  /** Gets a new instance for each item, built from the fields that earlier pipelines have left. */
  process: (model: T, task: Task) => MaybePromise<unknown>;
}

/** A model with more to do once its fields are filled: work out others, add links, or skip the page. */
export interface AfterExtractor {
  /** Runs once the decorated fields are filled, and before any pipeline. */
  afterProcess(page: Page): MaybePromise<unknown>;
}

/** A model that names itself. Pipelines find the name in `resultItems.label.key`. */
export interface HasKey {
  /** What identifies this model among those of its class. */
  key(): string;
}

/** A model that is spread over several pages. Its parts wait for each other, and reach the pipelines as one. */
export interface MultiPageModel {
  /** What all the parts of one whole have in common. */
  getPageKey(): string;
  /** Which part this is. Parts are combined in this order: as numbers if all are, or else as text. */
  getPage(): string | number;
  /** The other parts that this one knows of. */
  getOtherPages(): Iterable<string | number> | null | undefined;
  /** This part, or the parts so far, joined with the next. */
  combine(next: MultiPageModel): MultiPageModel;
}

/** Turns a field's text into its value, for `@Formatter`. A throw says that the text cannot be converted. */
export interface ObjectFormatter<T = unknown> {
  /** The value of a match, which is trimmed and not blank. */
  format(raw: string): T;
  /** Called once, with the strings given to `@Formatter`. */
  initParam?(extra: string[]): void;
}
