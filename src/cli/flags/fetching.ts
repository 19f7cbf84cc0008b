import { type Command, Option } from 'commander';
import { each, nonEmpty, size, time, whole } from './values.js';

/** How pages are fetched. */
export interface FetchFlags {
  header?: string[];
  domain?: string;
  cookies?: string;
  login?: string;
  loginField?: string[];
  loggedIn?: string;
  userAgent?: string;
  proxy?: string[];
  ca?: string;
  browser?: boolean;
  waitFor?: string;
  scroll?: boolean;
  click?: string;
  cache?: string;
  cacheMode?: 'revalidate' | 'replay' | 'offline';
  timeout?: number;
  retries?: number;
  charset?: string;
  maxSize?: number;
  ignoreRobots?: boolean;
  allowPrivate?: boolean;
}

export function addFetchFlags(command: Command): Command {
  const cacheModes = ['revalidate', 'replay', 'offline'];
  return command
    .optionsGroup('Fetching:')
    .option('--header <"name: value">', "a header for the start URLs' site; may be repeated", each)
    .option('--domain <domain>', 'the domain that gets the headers, subdomains included', nonEmpty)
    .option('--cookies <file>', 'a cookies.txt, as curl and browser extensions save it', nonEmpty)
    .option('--login <url>', 'log in through the form on this page, and again when the session ends', nonEmpty)
    .option('--login-field <name=value>', 'a field of that form, or name=env:VARIABLE; may be repeated', each)
    .option('--logged-in <selector>', 'CSS that matches only when logged in (default: the logout link)', nonEmpty)
    .option('--user-agent <text>', 'the User-Agent; its first word is looked for in robots.txt', nonEmpty)
    .option('--proxy <url>', 'an http, https or socks5 proxy; repeat it for a pool', each)
    .option('--ca <file>', 'a PEM file of certificate authorities to trust', nonEmpty)
    .option('--browser', 'render pages in Chromium')
    .option('--wait-for <selector>', 'with --browser, wait until this CSS selector matches', nonEmpty)
    .option('--scroll', 'with --browser, scroll each page until it stops growing')
    .option('--click <selector>', 'with --browser, press this element until the page stops growing', nonEmpty)
    .option('--cache <dir>', 'keep answers in this folder', nonEmpty)
    .addOption(new Option('--cache-mode <mode>', 'how to use the cache (default: revalidate)').choices(cacheModes))
    .option('--timeout <ms>', 'the deadline for a whole download (default: 30000)', time(1))
    .option('--retries <n>', 'further attempts at a page (default: 2)', whole(0))
    .option('--charset <name>', 'read every page in this charset, whatever it says', nonEmpty)
    .option('--max-size <size>', 'the largest page, after decompression (default: 32MB)', size)
    .option('--ignore-robots', 'do not obey robots.txt')
    .option('--allow-private', 'follow links from public hosts to private addresses');
}
