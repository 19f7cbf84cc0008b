import { maskSecrets } from '../../base/secrets.js';
import { printable } from '../../core/logger.js';

/** HTML that is safe to put in a page. Only `markup` makes it, so crawled text cannot pass for it. */
export interface Markup {
  readonly html: string;
}

export type Content = Markup | string | number | undefined | readonly Content[];

/** A template whose values are escaped, unless they are `Markup` already. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return { html: String.raw({ raw: parts }, ...values.map(render)) };
}

function render(content: Content = ''): string {
  if (typeof content === 'object')
    return 'html' in content ? content.html : content.map((part) => render(part)).join('');
  return printable(maskSecrets(String(content))).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
