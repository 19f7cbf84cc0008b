import type winston from 'winston';
import { onFirstUse } from '../base/on-first-use.js';
import { badValue } from './checks.js';

const loadWinston = onFirstUse<typeof winston>('winston');

/** Where a crawl reports. A winston logger, a pino logger and `console` all fit. It is also the injection token. */
export abstract class Logger {
  abstract error(message: string): unknown;
  abstract warn(message: string): unknown;
  abstract info(message: string): unknown;
  abstract debug(message: string): unknown;
}

const LEVELS = ['silent', 'error', 'warn', 'info', 'debug'] as const;
export type LogLevel = (typeof LEVELS)[number];

/** Settings for `createLogger`. */
export interface LoggerOptions {
  /** Default: `warn`. */
  level?: LogLevel;
  /** `json` writes one object a line, with `timestamp`, `level` and `message`. Default: `text`. */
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
  const at = (name: LogLevel): ((message: string) => void) => {
    if (LEVELS.indexOf(name) > LEVELS.indexOf(level)) return () => {};
    return (message) => void (backend ??= startWinston(format, stream ?? process.stderr)).log(name, printable(message));
  };
  return { error: at('error'), warn: at('warn'), info: at('info'), debug: at('debug') };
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
