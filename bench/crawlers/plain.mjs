// The yardstick: axios, cheerio.load, a Set of URLs and 32 requests in flight. Usage: plain.mjs <url> <output>
import { createWriteStream } from 'node:fs';
import axios from 'axios';
import * as cheerio from 'cheerio';

const [start, output] = process.argv.slice(2);
const { origin } = new URL(start);
const rows = createWriteStream(output);
const seen = new Set([start]);
const queue = [start];
let next = 0;
let inFlight = 0;

async function visit(url) {
  const response = await axios.get(url, { responseType: 'text', validateStatus: null });
  if (response.status !== 200) return;
  const $ = cheerio.load(response.data);
  const text = (selector) => $(selector).first().clone().find('script, style, noscript, iframe').remove().end().text();
  rows.write(
    `${JSON.stringify({ url, title: text('title:not(svg title)'), heading: text('h1, h2'), lead: text('p') })}\n`,
  );
  const base = URL.parse($('base[href]').attr('href') ?? '', url)?.href;
  for (const anchor of $('a[href]')) {
    const link = URL.parse(anchor.attribs.href, base)?.href.split('#')[0];
    if (link?.startsWith(`${origin}/`) && link.endsWith('.html') && !seen.has(link)) {
      seen.add(link);
      queue.push(link);
    }
  }
}

function fill() {
  for (; inFlight < 32 && next < queue.length; inFlight++) {
    void visit(queue[next++]).then(() => {
      inFlight--;
      fill();
    });
  }
}

fill();
