import { having } from './core/checks.js';
import type { MaybePromise, PageProcessor, Pipeline } from './core/contracts.js';
import { UsageError } from './core/errors.js';
import type { ResultItems } from './core/result-items.js';
import { Site } from './core/site.js';
import type { ModelClass, PageModelPipeline } from './processor/model/contracts.js';
import { ModelPageProcessor } from './processor/model/model-processor.js';
import { PartJoiner } from './processor/model/part-joiner.js';
import { Spider } from './spider.js';

type ModelsOf<Classes extends ModelClass[]> = InstanceType<Classes[number]>;
type MaybePipeline<T> = PageModelPipeline<T> | null;

/** A Spider that is driven by decorated models. `get`, `getAll` and `items` yield instances of them. */
export class OOSpider<T extends object = object> extends Spider<T> {
  readonly #processor: ModelPageProcessor;
  #joiner: PartJoiner | undefined;

  private constructor(processor: ModelPageProcessor) {
    super(processor);
    this.#processor = processor;
  }

  /** Throws if a model has a bad selector, pattern or field type. */
  static override create<Classes extends ModelClass[]>(site: Site, ...models: Classes): OOSpider<ModelsOf<Classes>>;
  static override create<Classes extends ModelClass[]>(
    site: Site,
    pipeline: MaybePipeline<ModelsOf<Classes>>,
    ...models: Classes
  ): OOSpider<ModelsOf<Classes>>;
  /** A processor gives an ordinary Spider. */
  static override create(processor: PageProcessor): Spider;
  static override create(site: Site | PageProcessor, ...rest: unknown[]): OOSpider | Spider {
    if (!(site instanceof Site)) return Spider.create(having(site, 'the first argument, unless a Site,', 'process'));
    const pipeline = (typeof rest[0] === 'function' ? null : rest.shift()) as MaybePipeline<object>;
    return new OOSpider(ModelPageProcessor.create(site)).addPageModel(pipeline, ...(rest as ModelClass[]));
  }

  /** Adds models, and a pipeline that receives just those. It takes its turn as if given to `addPipeline` now. */
  addPageModel<Classes extends ModelClass[]>(
    pipeline: MaybePipeline<ModelsOf<Classes>>,
    ...models: Classes
  ): OOSpider<T | ModelsOf<Classes>> {
    if (pipeline) having(pipeline, 'a PageModelPipeline', 'process');
    if (pipeline && models.length === 0) throw new UsageError('a PageModelPipeline needs a model class after it');
    for (const model of models) this.#processor.addPageModel(model);
    if (!pipeline) return this;
    const types = new Set<string | undefined>(models.map(({ name }) => name));
    return this.addPipeline({
      process: (item, task): MaybePromise<unknown> =>
        types.has(item.label.type) ? pipeline.process(this.present(item) as ModelsOf<Classes>, task) : undefined,
    });
  }

  /** With false, the only links followed are those that `afterProcess` adds. */
  setIsExtractLinks(extractLinks: boolean): this {
    this.#processor.setExtractLinks(extractLinks);
    return this;
  }

  /** The parts of multi-page models whose other pages the latest run did not deliver. */
  getWaitingParts(): T[] {
    return (this.#joiner?.getWaitingParts() ?? []) as T[];
  }

  protected override present(item: ResultItems): T | undefined {
    return this.#processor.modelOf(item) as T | undefined;
  }

  protected override leadingPipelines(): Pipeline[] {
    const models = this.#processor.getMultiPageModels();
    return models.length === 0 ? [] : [(this.#joiner = new PartJoiner(models))];
  }
}
