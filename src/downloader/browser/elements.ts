import { setTimeout as sleep } from 'node:timers/promises';
import type { JSHandle, Page as PlaywrightPage } from 'playwright-core';
import { Html } from '../../selector/html.js';

const NUMBER = 'data-silkline-number';

/** Every element of the document, and then those of each open shadow root. */
export const ALL_ELEMENTS = `(function within(root) {
  const elements = [...root.querySelectorAll('*')];
  return elements.concat(elements.flatMap(({ shadowRoot }) => (shadowRoot ? within(shadowRoot) : [])));
})(document)`;

/** The markup with a number on each element. It is copied into a document with no window, where nothing loads or runs. */
const NUMBERED_MARKUP = `(elements) => {
  const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
  elements.push(...document.querySelectorAll('*'));
  [copy, ...copy.querySelectorAll('*')].forEach((element, index) => element.setAttribute('${NUMBER}', index));
  return copy.outerHTML;
}`;

/** Finds elements in a tab by a CSS selector. One that Chromium cannot read, such as `:contains(x)`, is run by our own engine. */
export class ElementFinder {
  #isNative: boolean | undefined;

  constructor(
    private readonly page: PlaywrightPage,
    readonly selector: string,
  ) {}

  /** Runs `script`, a function of the array of matches, in the page. */
  async withMatches<Result>(script: string): Promise<Result> {
    const { page, selector } = this;
    this.#isNative ??= await page.evaluate<boolean>(`CSS.supports(${JSON.stringify(`selector(:is(${selector}))`)})`);
    if (this.#isNative)
      return page.evaluate(
        `(${script})(${ALL_ELEMENTS}.filter((element) => element.matches(${JSON.stringify(selector)})))`,
      );
    const elements = await page.evaluateHandle('[]');
    try {
      const numbers = new Html(await callOn(elements, NUMBERED_MARKUP)).css(selector, NUMBER).all().map(Number);
      return await callOn(elements, `(elements) => (${script})(${JSON.stringify(numbers)}.map((n) => elements[n]))`);
    } finally {
      await elements.dispose();
    }
  }

  matches(): Promise<boolean> {
    return this.withMatches('(matches) => matches.length > 0');
  }

  /** Resolves when the selector matches. Rejects when the tab is closed. */
  async waitForMatch(): Promise<void> {
    const tryAgain = (error: unknown): boolean | Promise<never> =>
      this.page.isClosed() ? Promise.reject(error) : false;
    // The document may be replaced while it is searched.
    while (!(await this.matches().catch(tryAgain))) await sleep(this.#isNative ? 25 : 100);
  }
}

/** Playwright calls only a function with the handle's value, and takes a string for an expression. It sends a function as its text. */
function callOn<Result>(handle: JSHandle, script: string): Promise<Result> {
  return handle.evaluate(Object.assign((): Result => undefined as Result, { toString: () => script }));
}
