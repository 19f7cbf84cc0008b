import { printable } from '../core/logger.js';
import { SilklineError } from '../base/errors.js';
import { maskSecrets } from '../base/secrets.js';

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

/** Text that is safe to show, in a colour if the stream takes one. */
export type Paint = (text: string, colour?: keyof typeof COLOURS) => string;

export function painterFor(stream: NodeJS.WriteStream): Paint {
  const hasColours = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return (text, colour) => {
    const safe = printable(maskSecrets(text));
    return colour && hasColours ? `\x1b[${COLOURS[colour]}m${safe}\x1b[0m` : safe;
  };
}

/** A value as it must be typed in a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./\\-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** One line of JSON that is safe to show. */
export function safeJson(data: object): string {
  return printable(
    JSON.stringify(data, (_, value: unknown) => (typeof value === 'string' ? maskSecrets(value) : value)),
  );
}

/** Writes data. Resolves once stdout has taken it, so a slow reader holds the writer back. */
export function writeStdout(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (cause?: Error | null) => {
      if (!cause) return resolve();
      reject(new SilklineError('OUTPUT_FAILED', `cannot write to stdout: ${cause.message}`, { cause }));
    });
  });
}

/** What the command says for itself on stderr: text, or one JSON object a line in the shape of the logger's. */
export class Terminal {
  readonly paint = painterFor(process.stderr);

  constructor(readonly isJson: boolean) {}

  error(message: string): void {
    if (this.isJson) this.record('error', message);
    else this.write([`${this.paint('error:', 'red')} ${this.paint(message)}`]);
  }

  note(message: string, data?: object): void {
    if (this.isJson) this.record('info', message, data);
    else this.write([this.paint(message)]);
  }

  /** Lines that have been through `paint`. */
  write(lines: readonly string[]): void {
    process.stderr.write(`${lines.join('\n')}\n`);
  }

  private record(level: string, message: string, data?: object): void {
    const record = { level, message, timestamp: new Date().toISOString(), ...data };
    this.write([safeJson(record)]);
  }
}
