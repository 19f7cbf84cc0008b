import { SilklineError } from './errors.js';
import { IS_BUNDLED, requireAtRunTime } from './own-package.js';

/**
 * A bundler takes a package in only where it sees a `require` of its name, and runs it when that call is made. Only
 * a bundle makes these calls. Native and optional packages are left out, and are looked for beside the bundle.
 */
const IN_A_BUNDLE: Partial<Record<string, () => unknown>> = {
  '@exodus/bytes/encoding.js': () => require('@exodus/bytes/encoding.js'),
  '@exodus/bytes/whatwg.js': () => require('@exodus/bytes/whatwg.js'),
  axios: () => require('axios'),
  chardet: () => require('chardet'),
  cheerio: () => require('cheerio'),
  'css-what': () => require('css-what'),
  domhandler: () => require('domhandler'),
  htmlparser2: () => require('htmlparser2'),
  ioredis: () => require('ioredis'),
  'json-p3': () => require('json-p3'),
  luxon: () => require('luxon'),
  'reflect-metadata': () => require('reflect-metadata'),
  tldts: () => require('tldts'),
  'tough-cookie': () => require('tough-cookie'),
  winston: () => require('winston'),
};

/** A function that loads the package `name` when first called, so that only those who use it pay for it. */
export function onFirstUse<Module>(name: string): () => Module {
  let loaded: Module | undefined;
  return () => (loaded ??= (IS_BUNDLED ? loadInBundle(name) : requireAtRunTime(name)) as Module);
}

function loadInBundle(name: string): unknown {
  const load = IN_A_BUNDLE[name];
  if (load) return load();
  try {
    return requireAtRunTime(name);
  } catch (cause) {
    const message = `the package ${name} is never part of a bundle; install it beside the bundle: npm install ${name}`;
    throw new SilklineError('PACKAGE_MISSING', message, { cause });
  }
}
