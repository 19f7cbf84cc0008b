import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser, BrowserType } from 'playwright-core';
import type { Logger } from '../../core/logger.js';
import { onFirstUse } from '../../base/on-first-use.js';
import { SilklineError } from '../../base/errors.js';
import { firstLineOf } from '../http/faults.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const PLACES = [
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
];

/** The browser has no network of its own: whatever is not answered through interception goes nowhere. */
const ARGS = [
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--no-proxy-server',
  '--disable-background-networking',
  '--disable-quic',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
];

/** Starts the system's Chromium. Nothing is ever downloaded. */
export async function launchChromium(given: string | undefined, logger: Logger): Promise<Browser> {
  const executablePath = given ?? findChromium();
  if (!executablePath || !existsSync(executablePath)) {
    throw unavailable(
      `${given ?? 'Chromium'} was not found; install Chromium, or give BrowserDownloader its executablePath`,
    );
  }
  const chromium = loadPlaywright();
  // Signals are the crawl's to handle: it finishes the pages in flight first.
  const options = { executablePath, args: ARGS, handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false };
  return chromium
    .launch({ ...options, chromiumSandbox: true })
    .catch(async (error: unknown) => {
      if (!/sandbox/i.test(String(error))) throw error;
      const browser = await chromium.launch(options);
      logger.warn("Chromium's sandbox is not available here, as in many containers, so pages run without it");
      return browser;
    })
    .catch((error: unknown) => {
      throw unavailable(`${executablePath} did not start (${firstLineOf(error)})`, error);
    });
}

function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return [...NAMES.flatMap((name) => folders.map((folder) => join(folder, name))), ...PLACES].find(existsSync);
}

const playwright = onFirstUse<{ chromium: BrowserType }>('playwright-core');

function loadPlaywright(): BrowserType {
  try {
    return playwright().chromium;
  } catch (error) {
    throw unavailable('the browser needs the package playwright-core; run: npm install playwright-core', error);
  }
}

function unavailable(message: string, cause?: unknown): SilklineError {
  return new SilklineError('BROWSER_UNAVAILABLE', message, { cause });
}
