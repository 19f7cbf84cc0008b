// The same with Crawlee's PlaywrightCrawler, which reads a page at its load event. It has storage in memory, a fixed
// concurrency, and no session pool or fingerprints. Usage: crawlee.mjs <chromium> <list> <concurrency> <output>
import { appendFileSync, readFileSync } from 'node:fs';
import { Configuration, log, PlaywrightCrawler } from '@crawlee/playwright';

const [executablePath, list, concurrency, output] = process.argv.slice(2);
const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
log.setLevel(log.LEVELS.OFF);

const crawler = new PlaywrightCrawler(
  {
    minConcurrency: Number(concurrency),
    maxConcurrency: Number(concurrency),
    useSessionPool: false,
    persistCookiesPerSession: false,
    browserPoolOptions: { useFingerprints: false },
    launchContext: { launchOptions: { executablePath, args } },
    async requestHandler({ page, request: { url } }) {
      await page.content();
      appendFileSync(output, `${JSON.stringify({ url, title: await page.title() })}\n`);
    },
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run(readFileSync(list, 'utf8').split('\n'));
