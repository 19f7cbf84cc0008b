import { parseArgs } from 'node:util';
import { type Crawler, shellCommand } from './harness/contestants.js';
import { serveSites, type Sites } from './harness/sites.js';
import { features, styles } from './suites/features.js';
import { flags } from './suites/flags.js';
import { hosts } from './suites/hosts.js';
import { peers, startup } from './suites/peers.js';
import { redis } from './suites/redis.js';
import { restart, scale } from './suites/scale.js';

/** What a suite is given. */
export interface Bench {
  sites: Sites;
  rounds: number;
  /** From `--peer 'name=command {url} {output}'`. */
  extraPeers: Record<string, Crawler>;
  /** Leaves out Crawlee and Scrapy. */
  quick: boolean;
  /** From `--site`. */
  only: string[] | undefined;
  /** Whether `--web` named a folder of pages. */
  hasWeb: boolean;
  /** From `--chart`: where `peers` draws its results. */
  chart: string | undefined;
}

const SUITES: Record<string, (bench: Bench) => Promise<unknown>> = {
  peers,
  startup,
  hosts,
  features,
  flags,
  styles,
  scale,
  restart,
  redis,
  selectors: () => import('./selectors.js'),
  sql: () => import('./sql.js'),
  changes: () => import('./changes.js'),
  recrawl: () => import('./recrawl.js'),
  politeness: () => import('./politeness.js'),
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peer: { type: 'string', multiple: true, default: [] },
    site: { type: 'string', multiple: true },
    web: { type: 'string' },
    chart: { type: 'string' },
    rounds: { type: 'string', default: '3' },
    quick: { type: 'boolean', default: false },
  },
});
const names = positionals.length > 0 ? positionals : ['peers', 'startup'];
const unknown = names.find((name) => !(name in SUITES));
if (unknown) throw new Error(`there is no suite ${unknown}; choose from ${Object.keys(SUITES).join(', ')}`);

const extraPeers = Object.fromEntries(
  values.peer.map((peer) => [peer.slice(0, peer.indexOf('=')), shellCommand(peer.slice(peer.indexOf('=') + 1))]),
);
const sites = await serveSites(values.site, values.web);
try {
  for (const name of names) {
    await SUITES[name]({
      sites,
      rounds: Number(values.rounds),
      extraPeers,
      quick: values.quick,
      only: values.site,
      hasWeb: values.web !== undefined,
      chart: values.chart,
    });
  }
} finally {
  sites.close();
}
