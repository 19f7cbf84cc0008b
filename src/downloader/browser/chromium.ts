import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Browser, BrowserType } from 'playwright-core';
import type { Logger } from '../../core/logger.js';
import { onFirstUse } from '../../base/on-first-use.js';
import { SilklineError } from '../../base/errors.js';
import { firstLineOf } from '../http/faults.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const IN_MAC_FOLDERS = ['Chromium', 'Google Chrome'].map((name) => `${name}.app/Contents/MacOS/${name}`);
const IN_WINDOWS_FOLDERS = ['Chromium/Application/chrome.exe', 'Google/Chrome/Application/chrome.exe'];

const DISABLED_FEATURES = [
  // This list replaces Playwright's, of which these matter to us.
  'HttpsUpgrades',
  'HttpsFirstBalancedModeAutoEnable',
  'PaintHolding',
  'MediaRouter',
  'OptimizationHints',
  'LensOverlay',
  'Translate',
  'DestroyProfileOnBrowserClose',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  // Parts of the window that nobody sees, and that cost more to draw than a page does.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'InitialWebUI',
  'WebUIReloadButton',
  // A tab keeps its frame from one page to the next.
  'RenderDocument',
  'SpareRendererForSitePerProcess',
];

/** The browser has no network of its own: whatever is not answered through interception goes nowhere. */
const ARGS = [
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--no-proxy-server',
  '--disable-background-networking',
  '--disable-quic',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  // A tab's frames share its process, so that one session intercepts the requests of them all.
  '--disable-site-isolation-trials',
  '--disable-gpu',
  `--disable-features=${DISABLED_FEATURES.join()}`,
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
  const { PATH = '', PROGRAMFILES, 'PROGRAMFILES(X86)': PROGRAMFILES_32, LOCALAPPDATA } = process.env;
  const within = (folders: (string | undefined)[], names: string[]): string[] =>
    names.flatMap((name) => folders.flatMap((folder) => (folder ? join(folder, name) : [])));
  // Windows allows quotes around an entry of the PATH.
  const onPath = PATH.split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, '$1'));
  return [
    ...within(onPath, [...NAMES, ...NAMES.map((name) => `${name}.exe`)]),
    ...within(['/Applications', join(homedir(), 'Applications')], IN_MAC_FOLDERS),
    ...within([PROGRAMFILES, PROGRAMFILES_32, LOCALAPPDATA], IN_WINDOWS_FOLDERS),
  ].find((path) => existsSync(path) && statSync(path).isFile());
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
