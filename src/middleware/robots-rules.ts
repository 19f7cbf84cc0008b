import { detach } from '../base/detach.js';
import { withoutTrailingBlanks } from '../core/web/latin1.js';

interface Rule {
  allows: boolean;
  /** The pattern, split at each `*`. */
  parts: string[];
  /** Whether it ended in `$`. */
  anchored: boolean;
  length: number;
}

interface Group {
  rules: Rule[];
  crawlDelay: number;
}

/** Lines that real files misspell, and what their authors meant. */
const LINE = /^\s*(?:(user[- ]?agent)|(allow)|(diss?all?ow)|(crawl[- ]?delay))(?:\s*:|[ \t])[ \t]*(.*)/is;
/** What precedes the crawler's name in `Mozilla/5.0 (compatible; ShopWatch/1.0)`. */
const BROWSER_PREFIX = /^.*?\bcompatible;/i;
const RULE_BYTES = 150;

/** What one robots.txt says to one crawler, by RFC 9309. */
export class RobotsRules {
  /** Milliseconds; 0 if none is asked for. */
  readonly crawlDelay: number;
  /** Roughly the bytes that the rules take in memory. */
  readonly size: number;
  /** Longest first, and Allow before Disallow, so that the first match decides. */
  readonly #rules: Rule[];

  constructor(file: Buffer, userAgent: string) {
    const { rules, crawlDelay } = groupFor(file, tokenOf(userAgent.replace(BROWSER_PREFIX, '')));
    this.#rules = rules.sort((a, b) => b.length - a.length || Number(b.allows) - Number(a.allows));
    this.crawlDelay = crawlDelay;
    this.size = rules.reduce((sum, rule) => sum + rule.length + RULE_BYTES, 0);
  }

  /** `path` includes the query. */
  allows(path: string): boolean {
    if (this.#rules.length === 0) return true;
    const normal = normalise(path);
    return this.#rules.find((rule) => matches(rule, normal))?.allows ?? true;
  }
}

/** All the groups that name the crawler as one, or else those for `*`. */
function groupFor(file: Buffer, token: string): Group {
  const groups = new Map<string, Group>();
  let current = new Set<Group>();
  let inAgents = false;
  // RFC 9309 lets only a rule end a run of agents, but a delay is meant for those named since the last delay.
  let delayed = new Set<Group>();
  let followsDelay = false;
  // As Latin-1 each byte is one character, whatever the file's charset. A byte order mark may have been cut short.
  for (const line of file
    .toString('latin1')
    .replace(/^\xef\xbb?\xbf?/, '')
    .split(/[\r\n]+/)) {
    const [, agent, allow, disallow, delay, rest = ''] = LINE.exec(line.split('#', 1)[0]) ?? [];
    const value = withoutTrailingBlanks(rest);
    if (agent) {
      if (!inAgents) current = new Set();
      if (!inAgents || followsDelay) delayed = new Set();
      inAgents = true;
      followsDelay = false;
      const name = /^\*(?:\s|$)/.test(value) ? '*' : tokenOf(value);
      if (name !== '*' && (name !== token || !name)) continue;
      if (!groups.has(name)) groups.set(name, { rules: [], crawlDelay: 0 });
      current.add(groups.get(name) as Group);
      delayed.add(groups.get(name) as Group);
    } else if (delay) {
      const seconds = Number.parseFloat(value) || 0;
      followsDelay = true;
      for (const group of delayed) group.crawlDelay = Math.max(group.crawlDelay, seconds * 1000);
    } else if (allow || disallow) {
      inAgents = false;
      if (value) for (const group of current) group.rules.push(ruleOf(value, allow !== undefined));
    }
  }
  return groups.get(token) ?? groups.get('*') ?? { rules: [], crawlDelay: 0 };
}

function tokenOf(userAgent: string): string {
  return /^[\w-]*/.exec(userAgent.trim())?.[0].toLowerCase() ?? '';
}

function ruleOf(pattern: string, allows: boolean): Rule {
  const anchored = pattern.endsWith('$');
  const parts = (anchored ? pattern.slice(0, -1) : pattern).split('*').map((part) => detach(normalise(part)));
  return { allows, parts, anchored, length: parts.join('*').length + Number(anchored) };
}

/** One spelling for each path: unreserved characters plain, delimiters as written, and all else escaped in upper case. */
function normalise(path: string): string {
  return path.replace(/%[\da-f]{2}|[^\w/.~?=&;:@+,!()-]/gi, (found) => {
    const code = found.length === 1 ? found.charCodeAt(0) : Number.parseInt(found.slice(1), 16);
    const character = String.fromCharCode(code);
    return /[\w.~-]/.test(character) ? character : `%${code.toString(16).toUpperCase().padStart(2, '0')}`;
  });
}

/** The earliest place for each part is never a wrong choice, so nothing is tried twice. */
function matches({ parts, anchored }: Rule, path: string): boolean {
  if (!path.startsWith(parts[0])) return false;
  let end = parts[0].length;
  for (let i = 1; i < parts.length; i++) {
    const at = anchored && i === parts.length - 1 ? path.lastIndexOf(parts[i]) : path.indexOf(parts[i], end);
    if (at < end) return false;
    end = at + parts[i].length;
  }
  return !anchored || end === path.length;
}
