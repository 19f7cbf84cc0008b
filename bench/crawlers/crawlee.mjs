// Crawlee with storage in memory, a fixed concurrency and no session pool. Usage: crawlee.mjs <url> <output>
import { createWriteStream } from 'node:fs';
import { CheerioCrawler, Configuration, log } from '@crawlee/cheerio';

const [start, output] = process.argv.slice(2);
const { origin } = new URL(start);
const rows = createWriteStream(output);
// Its parser reads the inside of <noscript> as elements, which a browser does not.
const LEAD = 'p:not(noscript p)';
const seen = new Set([start]);
log.setLevel(log.LEVELS.OFF);

const crawler = new CheerioCrawler(
  {
    minConcurrency: 32,
    maxConcurrency: 32,
    useSessionPool: false,
    persistCookiesPerSession: false,
    async requestHandler({ $, request: { url }, response, addRequests }) {
      if (response.statusCode !== 200) return;
      const text = (selector) => $(selector).first().text();
      rows.write(`${JSON.stringify({ url, title: text('title'), heading: text('h1, h2'), lead: text(LEAD) })}\n`);
      const base = URL.parse($('base[href]').attr('href') ?? '', url)?.href;
      // A Set of our own is much faster than enqueueLinks, which offers every link to the queue.
      const links = [...$('a[href]')]
        .map((anchor) => URL.parse(anchor.attribs.href, base)?.href.split('#')[0])
        .filter(
          (link) => link?.startsWith(`${origin}/`) && link.endsWith('.html') && !seen.has(link) && seen.add(link),
        );
      if (links.length > 0) await addRequests(links);
    },
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run([start]);
