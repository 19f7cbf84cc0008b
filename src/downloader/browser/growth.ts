import { setTimeout as sleep } from 'node:timers/promises';
import type { Page as PlaywrightPage } from 'playwright-core';
import type { Request } from '../../core/request.js';
import { ALL_ELEMENTS, type ElementFinder } from './elements.js';
import type { Settling } from './settling.js';
import type { TabNetwork } from './tab-network.js';

/** The rest before the last try, for a page that ignores events which come too close together. */
const LAST_TRY_DELAY = 300;
/** How often a page that has not settled is measured. It is longer than `Settling` takes for a page with no requests. */
const LOOK_TIME = 2000;

/**
 * Scrolls the page and each box in it to the end, a screen at a time, so that whatever watches for an element sees it
 * go by. With `again`, it starts ten screens before the end, and otherwise where it is, up to fifty before.
 */
const SCROLL = `async (again) => {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (box) => box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY);
  const boxes = [page, ...${ALL_ELEMENTS}.filter((box) => box !== page && box.clientHeight > 0 && scrolls(box))];
  await Promise.all(boxes.map(async (box) => {
    const screen = box === page ? innerHeight : box.clientHeight;
    const end = box.scrollHeight - screen;
    for (let top = again ? Math.max(-screen, end - 10 * screen) : Math.max(box.scrollTop, end - 50 * screen); top < end; ) {
      box.scrollTo({ top: (top += screen), behavior: 'instant' });
      await new Promise(requestAnimationFrame);
    }
    // A list that is shorter than the screen cannot move.
    if (end <= 0) document.dispatchEvent(new Event('scroll', { bubbles: true }));
  }));
}`;

/**
 * Presses the first match that can be pressed, and tells whether there was one. After a press that added nothing,
 * the next match has its turn. The events are sent to the element itself, so a banner that covers it is no obstacle.
 */
const pressScript = (turn: number): string => `(matches) => {
  const isLive = (element) => element.checkVisibility({ visibilityProperty: true }) && !element.matches(':disabled');
  const element = matches.filter(isLive)[${turn}];
  if (!element) return false;
  element.scrollIntoView({ block: 'center', behavior: 'instant' });
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click'])
    element.dispatchEvent(new PointerEvent(type, { bubbles: true, cancelable: true, composed: true, view: window }));
  return true;
}`;

/** The height is that of all that can be scrolled, since a list that uses its rows again grows in no other way. */
const MEASURE = `((elements) => ({
  elements: elements.length,
  height: elements.reduce((sum, box) => sum + (box.scrollHeight > box.clientHeight ? box.scrollHeight : 0), 0),
  bytes: new Blob([document.documentElement.outerHTML]).size,
}))(${ALL_ELEMENTS})`;

interface Size {
  elements: number;
  height: number;
  bytes: number;
}

/** What it takes to make one page grow. */
export interface GrowthParts {
  page: PlaywrightPage;
  network: TabNetwork;
  settling: Settling;
  scroll: boolean;
  click: ElementFinder | undefined;
  /** When to stop, by `performance.now()`. */
  until: number;
  maxBytes: number;
}

/** Scrolls and presses until the page stops growing. Resolves to the reason if it had to stop sooner. */
export async function grow(parts: GrowthParts): Promise<string | undefined> {
  const { page, network, scroll, click, until, maxBytes } = parts;
  let most = await page.evaluate<Size>(MEASURE);
  let turn = 0;
  let isLastTry = false;
  for (;;) {
    if (scroll) await page.evaluate(`(${SCROLL})(${isLastTry})`);
    const hasPressed = await click?.withMatches<boolean>(pressScript(turn));
    const size = await measureAfterStep(parts, most);
    if (size && hasGrown(size, most)) {
      if (size.bytes + 2 * (size.bytes - most.bytes) > maxBytes)
        return `it was still growing near the limit of ${maxBytes} bytes (site.setMaxPageSize, --max-size)`;
      most = {
        elements: Math.max(size.elements, most.elements),
        height: Math.max(size.height, most.height),
        bytes: size.bytes,
      };
      isLastTry = false;
      network.failedCall = undefined;
    } else if (size && hasPressed) turn++;
    else if (size && isLastTry) return whyItEnded(network);
    else if (size) {
      [isLastTry, turn] = [true, 0];
      await sleep(LAST_TRY_DELAY);
    }
    if (performance.now() >= until)
      return 'it was still growing or loading as the deadline neared (site.setTimeOut, --timeout)';
  }
}

/** The size once the last step has had its effect; undefined if that has not happened in time. */
async function measureAfterStep(
  { page, network, settling, until }: GrowthParts,
  most: Size,
): Promise<Size | undefined> {
  let awaited: Request[] | undefined;
  while (performance.now() < until) {
    const isSettled = await settling.wait(Math.min(until, performance.now() + LOOK_TIME));
    const size = await page.evaluate<Size>(MEASURE);
    // A page that polls never settles. Its step is over once it has grown, or has had the answers that it was waiting for.
    const isAnswered = awaited?.every((request) => !network.loading.includes(request)) && performance.now() < until;
    if (isSettled || isAnswered || hasGrown(size, most)) return size;
    awaited ??= network.loading;
  }
  return undefined;
}

function whyItEnded({ failedCall, documents, responses }: TabNetwork): string | undefined {
  if (!failedCall) return undefined;
  // A call to an origin that has never answered is more likely an advertisement's than the list's.
  const { href, origin } = failedCall.address;
  const answered = [
    documents[0].getRequest().getUrl(),
    ...responses.filter(({ status }) => status < 300).map(({ request }) => request.url),
  ];
  return answered.some((url) => url.startsWith(`${origin.href}/`))
    ? `its call to ${href.split('?', 1)[0]} failed`
    : undefined;
}

function hasGrown(size: Size, most: Size): boolean {
  return size.elements > most.elements || size.height > most.height;
}
