import type winston from 'winston';
import { onFirstUse } from '../base/on-first-use.js';
import { maskSecrets } from '../base/secrets.js';
import { badValue } from './checks.js';

const loadWinston = onFirstUse<typeof winston>('winston');

/** What a message is about, such as `url` and `code`. JSON logs carry each as a key. */
export type LogFields = Readonly<Record<string, unknown>>;

/** Where a crawl reports. A winston logger, a pino logger and `console` all fit. It is also the injection token. */
export abstract class Logger {
  /** The crawl could not go on, or has missed an expectation. */
  abstract error(message: string, fields?: LogFields): unknown;
  /** Something needs a person's attention, such as a failed page, but the crawl goes on. */
  abstract warn(message: string, fields?: LogFields): unknown;
  /** An event in the normal course of a crawl. */
  abstract info(message: string, fields?: LogFields): unknown;
  /** Detail for finding a fault. */
  abstract debug(message: string, fields?: LogFields): unknown;
}

const LEVELS = ['silent', 'error', 'warn', 'info', 'debug'] as const;
/** How much is logged. Each level includes those before it. */
export type LogLevel = (typeof LEVELS)[number];

/** Settings for `createLogger`. */
export interface LoggerOptions {
  /** Default: `warn`. */
  level?: LogLevel;
  /** `json` writes one object a line, with `timestamp`, `level`, `message` and the fields. Default: `text`. */
  format?: 'text' | 'json';
  /** Default: stderr. */
  stream?: NodeJS.WritableStream;
}

/** Escapes what a terminal would obey instead of show: control characters, line ends and direction overrides. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** The default logger. winston is loaded by the first message that passes the level. */
export function createLogger({ level = 'warn', format = 'text', stream }: LoggerOptions = {}): Logger {
  if (!LEVELS.includes(level)) throw badValue('the log level', `one of ${LEVELS.join(', ')}`, level);
  let backend: winston.Logger | undefined;
  const at = (name: LogLevel): Logger['warn'] => {
    if (LEVELS.indexOf(name) > LEVELS.indexOf(level)) return () => {};
    return (message, fields = {}) => {
      const entries = Object.entries({ ...fields, message }).map(([key, value]) => [key, showable(value)]);
      (backend ??= startWinston(format, stream ?? process.stderr)).log({ ...Object.fromEntries(entries), level: name });
    };
  };
  return { error: at('error'), warn: at('warn'), info: at('info'), debug: at('debug') };
}

function showable(value: unknown): unknown {
  return typeof value === 'string' ? printable(maskSecrets(value)) : value;
}

function startWinston(style: 'text' | 'json', stream: NodeJS.WritableStream): winston.Logger {
  const { createLogger, format, transports } = loadWinston();
  return createLogger({
    level: 'debug',
    format:
      style === 'json'
        ? format.combine(format.timestamp(), format.json())
        : format.printf(({ level, message }) => `${level}: ${String(message)}`),
    transports: [new transports.Stream({ stream })],
  });
}
