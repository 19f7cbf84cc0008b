import { spawnSync } from 'node:child_process';
import type { Page } from 'silkline';
import { needs } from './needs.js';
import { type Reply, serve } from './server.js';

export const hasChromium = () =>
  needs(
    ['chromium', 'chromium-browser', 'google-chrome'].some((name) => spawnSync(name, ['--version']).status === 0),
    'chromium',
  );

/** A page whose script ends by writing `result` into a paragraph. */
export const scripted = (code: string) => `<body><script>(async () => {
  let result; ${code};
  document.body.append(Object.assign(document.createElement('p'), { textContent: result }));
})()</script>`;

export const resultOf = (page: Page) => page.getHtml().css('p', 'text').get();

export const serveAll = (replies: Record<string, Reply>, host?: string) =>
  serve(({ path }) => replies[path], { robots: true, host });

export const script = (body: string, headers = {}): Reply => ({
  headers: { 'content-type': 'text/javascript', ...headers },
  body,
});
