import { readFileSync } from 'node:fs';
import { Html, Json } from 'silkline';
import { expect, it } from 'vitest';

const { baseUrl, html, cases } = JSON.parse(readFileSync(new URL('cases.json', import.meta.url), 'utf8'));

function follow(fixture, chain) {
  return chain.reduce(
    (selection, [method, ...args]) => {
      if (method === 'json') return new Json(html[fixture]);
      return method === 'nodes' ? selection.nodes()[args[0]] : selection[method](...args);
    },
    new Html(html[fixture], baseUrl),
  );
}

for (const { fixture, chain, all } of cases) {
  it(`gives what WebMagic programs expect of ${fixture}: ${JSON.stringify(chain)}`, () => {
    expect(follow(fixture, chain).all()).toEqual(all);
    expect(follow(fixture, chain).get()).toBe(all[0] ?? null);
  });
}
