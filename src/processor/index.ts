export { CompositePageProcessor, type SubPageProcessor } from './composite-page-processor.js';
export { LinkRules, type LinkRulesOptions } from './link-rules.js';
export type {
  AfterExtractor,
  HasKey,
  ModelClass,
  MultiPageModel,
  ObjectFormatter,
  PageModelPipeline,
} from './model/contracts.js';
export type {
  ComboExtractOptions,
  ExtractByOptions,
  ExtractOptions,
  FormatterOptions,
  UrlOptions,
} from './model/declarations.js';
export { ComboExtract, ExtractBy, ExtractByUrl, Formatter, HelpUrl, TargetUrl } from './model/decorators.js';
export { ModelPageProcessor } from './model/model-processor.js';
export { PatternProcessor } from './pattern-processor.js';
export { SimplePageProcessor } from './simple-page-processor.js';
export type { SiteProcessorOptions } from './site/options.js';
export { SiteProcessor } from './site/site-processor.js';
export { SitemapProcessor, type SitemapProcessorOptions } from './sitemap/sitemap-processor.js';
export type { UrlPattern } from './url-pattern.js';
