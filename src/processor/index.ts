export { LinkRules, type LinkRulesOptions } from './link-rules.js';
export { SitemapProcessor } from './sitemap/sitemap-processor.js';
export type { UrlPattern } from './url-pattern.js';
