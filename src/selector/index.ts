export { checkSelector } from './check.js';
export type { Metadata } from './content/metadata/metadata.js';
export { SelectorError } from './errors.js';
export { Html } from './html.js';
export { Json } from './json.js';
export { PlainText } from './plain-text.js';
export { Selectable, type Selector } from './selectable.js';
export type { HtmlOptions } from './source.js';
