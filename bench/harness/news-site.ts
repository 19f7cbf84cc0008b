import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const STORIES = 3000;
const WORDS =
  'market council weather season harbour report budget festival école naïve résumé station museum — garden'.split(' ');

/**
 * Writes gzipped pages in the shape of a news site's: about 170 KB each, most of it inline script and JSON state, with
 * a deep layout of many classes, inline SVG, and a hundred links. The same on every run.
 */
export function writeNewsSite(root: string): void {
  let seed = 1;
  const random = (below: number): number => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const words = (count: number): string => Array.from({ length: count }, () => WORDS[random(WORDS.length)]).join(' ');
  const times = (count: number, make: () => string): string => Array.from({ length: count }, make).join('');
  const bundle = readFileSync(new URL('../../node_modules/axios/dist/axios.min.js', import.meta.url), 'utf8');
  const icon = '<svg viewBox="0 0 24 24" aria-hidden="true"><path d="M12 2L2 7l10 5 10-5-10-5zM2 17l10 5 10-5"/></svg>';
  const card = (story: number): string =>
    `<li class="card card--${random(9)} u-flex u-gap-2" data-track='{"id":${story}}'><div class="card__body"><a class="card__link" ` +
    `href="/story${story}.html#lead" data-pos="${random(99)}">${icon}<span>${words(7)} &amp; more</span></a>` +
    `<img loading="lazy" alt="" src="/img/${story}.webp?w=320&amp;q=80"></div></li>`;

  for (let n = 0; n < STORIES; n++) {
    const state = Array.from({ length: 150 }, () => ({
      id: random(1e6),
      html: `<b>${words(30)}</b>`,
      tags: words(4).split(' '),
    }));
    const page = `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Story ${n}: ${words(6)}</title>
      <style>${times(150, () => `.c${random(999)}>a:hover{color:#${100 + random(899)}}`)}</style><script>${bundle}</script></head>
      <body><nav><ul>${card((n + 1) % STORIES)}${times(39, () => card(random(STORIES)))}</ul></nav>
      <main><article><h1>${words(9)}</h1>${times(25, () => `<p>${words(40)} <em>${words(3)}</em></p>`)}</article></main>
      <aside><ul>${times(60, () => card(random(STORIES)))}</ul></aside>
      <script type="application/json">${JSON.stringify(state)}</script></body></html>`;
    writeFileSync(join(root, `story${n}.html.gz`), gzipSync(page));
  }
}
