// The spider module of `silkline crawl`, which worker threads load by its URL.
export { SiteProcessor as default } from '../processor/site/site-processor.js';
