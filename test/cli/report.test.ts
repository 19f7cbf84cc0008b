import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { describe, expect, it, onTestFinished } from 'vitest';
import { cli, expectRefusal, folderOf } from '../support/cli.js';
import { needs } from '../support/needs.js';
import { pageOf, serve } from '../support/server.js';

const CHROMIUM = '/usr/bin/chromium';
const HOSTILE = `</td><img src=x onerror="document.title='owned'"><script>document.title='owned'</script>`;

/** Four pages, of which one has a price; one 404; and one page on which the processor throws crawled text. */
async function crawled() {
  const site = await serve(({ path }) =>
    path === '/gone' ? 404 : pageOf(path, ['/a', '/b', '/c', '/gone', '/throw']),
  );
  const cwd = folderOf({
    'a.js': `export default { process(page) {
      const title = page.getHtml().css('title', 'text').get(), hostile = ${JSON.stringify(HOSTILE)};
      if (title === '/throw') throw new Error(hostile);
      page.addItem({ title, price: title === '/a' ? 1 : null, [hostile]: '' });
      page.addTargetRequests(page.getHtml().links().all());
    } }`,
  });
  await cli(['run', 'a.js', site.url, '--state', 'state', '--name', HOSTILE], { cwd });
  return { site, cwd };
}

describe('silkline report', () => {
  it.runIf(needs(existsSync(CHROMIUM), 'chromium'))(
    'shows the crawl in a browser, with crawled text as text',
    async () => {
      const { site, cwd } = await crawled();
      expect(await cli(['report', 'state'], { cwd })).toEqual({ code: 0, stdout: '', stderr: 'Wrote report.html\n' });
      const browser = await chromium.launch({ executablePath: CHROMIUM });
      onTestFinished(() => browser.close());
      const page = await browser.newPage();
      const requested: string[] = [];
      page.on('request', (request) => requested.push(request.url()));
      const file = pathToFileURL(join(cwd, 'report.html')).href;
      await page.goto(file);
      const rows = async (id: string) =>
        (await page.locator(`#${id} tbody tr`).allInnerTexts()).map((row) => row.replace(/\s+/g, ' ').trim());
      const width = async (selector: string) => (await page.locator(selector).boundingBox())!.width;

      expect(await page.title()).toBe(`${HOSTILE}: Silkline report`);
      expect([requested, await page.locator('script, img').count()]).toEqual([[file], 0]);
      expect(await rows('depths')).toEqual(['1 1', '2 3']);
      expect(await rows('fields')).toEqual([`${HOSTILE} 0%`, 'price 25%', 'title 100%']);
      expect((await width('#fields tr.warn i')) / (await width('#fields tr.warn div'))).toBeCloseTo(0.25);
      expect(await rows('statuses')).toEqual(['200 5', '404 1']);
      expect(await rows('hosts')).toEqual([expect.stringMatching(/^127\.0\.0\.1:\d+ [\d,]+ ms, 6 answers$/)]);
      expect(await page.locator('#rate .columns i').count()).toBeGreaterThan(0);
      expect((await rows('failures')).sort()).toEqual([
        `${site.url}/gone HTTP_404 the server answered 404 Not Found 2 ${site.url}/`,
        `${site.url}/throw PROCESSOR_FAILED the processor failed: ${HOSTILE} 2 ${site.url}/`,
      ]);
    },
  );

  it('takes the place of an earlier report, and of no other file', async () => {
    const { cwd } = await crawled();
    const command = ['report', 'state', '-o', 'mine.html'];
    writeFileSync(join(cwd, 'mine.html'), 'mine');
    expectRefusal(await cli(command, { cwd }), 1, /mine\.html.*--replace/);
    expect(readFileSync(join(cwd, 'mine.html'), 'utf8')).toBe('mine');
    expect((await cli([...command, '--replace'], { cwd })).code).toBe(0);
    expect((await cli(command, { cwd })).code).toBe(0);
  });
});
