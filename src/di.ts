import 'reflect-metadata';
import type { Container, PlanBindingInspection, PlanServiceInspection, ServiceIdentifier } from 'inversify';
import { badValue } from './core/checks.js';
import { Downloader, Middleware, PageProcessor, Pipeline, Scheduler } from './core/contracts.js';
import { UsageError } from './core/errors.js';
import { Logger } from './core/logger.js';
import { messageOf } from './base/errors.js';
import { Spider } from './spider.js';
import { Database } from './storage/database.js';

export * from 'inversify';
export { Middleware };

/** In the order that they are made. They are released in the opposite one. */
const TOKENS = [Database, Logger, Downloader, Middleware, Scheduler, PageProcessor, Pipeline];

/**
 * Builds a spider from the container's `PageProcessor`, its `Middleware` and `Pipeline`s in the order bound, and its `Scheduler`,
 * `Downloader` and `Logger` if it has them. Asynchronous bindings and `@postConstruct` methods are awaited.
 *
 * When the run ends and the components have closed, the container is emptied: each singleton is deactivated before
 * those that it depends on, and then every `Database` is closed.
 */
export async function createSpider(container: Container): Promise<Spider> {
  if (typeof container?.getAsync !== 'function')
    throw badValue('the argument of createSpider', 'a Container', container);
  const services = dependenciesFirst(plansOf(container));
  const databases = new Set<Database>();
  container.onActivation(Database, (_, database) => (databases.add(database), database));
  const release = (): Promise<void> => releaseAll(container, services.toReversed(), databases);
  try {
    // One that was resolved before now is not activated again.
    for (const database of await container.getAllAsync(Database)) databases.add(database);
    return (await assemble(container)).onClose(release);
  } catch (error) {
    await release().catch(() => {});
    throw error;
  }
}

async function assemble(container: Container): Promise<Spider> {
  const logger = await container.getAsync(Logger, { optional: true });
  const downloader = await container.getAsync(Downloader, { optional: true });
  const middleware = await container.getAllAsync(Middleware, { chained: true });
  const scheduler = await container.getAsync(Scheduler, { optional: true });
  const spider = Spider.create(await container.getAsync(PageProcessor));
  if (logger) spider.setLogger(logger);
  if (downloader) spider.setDownloader(downloader);
  if (scheduler) spider.setScheduler(scheduler);
  for (const each of middleware) spider.addMiddleware(each);
  return spider.setPipelines(await container.getAllAsync(Pipeline, { chained: true }));
}

/** Finds a fault in the bindings before anything is made. */
function plansOf(container: Container): PlanServiceInspection[] {
  try {
    return TOKENS.map((token) => {
      const isMultiple = token === Pipeline || token === Middleware || token === Database;
      const options = isMultiple ? { isMultiple, chained: true } : { optional: token !== PageProcessor };
      return container.inspectCurrentPlan(token, options).root;
    });
  } catch (cause) {
    throw new UsageError(oneLine(messageOf(cause)), { cause });
  }
}

function oneLine(message: string): string {
  const [, fault, service] = /^(No|Ambiguous) bindings found for service: "(.*)"/.exec(message) ?? [];
  if (!fault) return `the container cannot build the spider: ${message.replace(/\s*\n\s*/g, ' ')}`;
  const dependent = /resolve bindings for "(.*)"/.exec(message)?.[1] ?? '';
  const needed = `${service}, which ${dependent.endsWith('(Root service)') ? 'a spider' : dependent} needs`;
  return fault === 'No'
    ? `the container has no binding for ${needed}; add container.bind(${service})`
    : `the container has several bindings for ${needed}; keep one, or replace it with container.rebind(${service})`;
}

function dependenciesFirst(roots: readonly PlanServiceInspection[]): ServiceIdentifier[] {
  const visited = new Set<PlanServiceInspection>();
  const order = new Set<ServiceIdentifier>();
  const visit = (service: PlanServiceInspection): void => {
    if (visited.has(service)) return;
    visited.add(service);
    const bindings = service.isMultiple ? service.bindings : service.binding ? [service.binding] : [];
    bindings.flatMap(dependenciesOf).forEach(visit);
    order.add(service.serviceIdentifier);
  };
  roots.forEach(visit);
  return [...order];
}

function dependenciesOf(binding: PlanBindingInspection): readonly PlanServiceInspection[] {
  if (binding.type === 'ResolvedValue') return binding.arguments;
  if (binding.type === 'ServiceRedirection') return [binding.redirection];
  if (binding.type !== 'Instance') return [];
  return [...binding.constructorArguments.flatMap((argument) => argument ?? []), ...binding.properties.values()];
}

/** Left to itself, inversify runs every deactivation at once. A step that throws keeps no later one from running. */
async function releaseAll(
  container: Container,
  services: ServiceIdentifier[],
  databases: Set<Database>,
): Promise<void> {
  const errors: unknown[] = [];
  const keep = (error: unknown): void => void errors.push(error);
  for (const service of services) {
    // A parent container's services may be in use by other spiders.
    if (container.isCurrentBound(service)) await container.unbindAsync(service).catch(keep);
  }
  if (errors.length === 0) await container.unbindAllAsync().catch(keep);
  for (const database of databases) if (database instanceof Database) await database.close();
  if (errors.length > 0) throw errors[0];
}
