const ERASE = '\r\x1b[K';

/**
 * One line at the foot of a terminal. Whatever else is written there, by a logger or by the user's `console.log`,
 * first erases it, so the two never mix.
 */
export class LiveLine {
  readonly #write = process.stderr.write.bind(process.stderr);
  #isShown = false;
  #isMidLine = false;

  constructor() {
    for (const stream of [process.stderr, process.stdout]) if (stream.isTTY) this.#giveWayTo(stream);
    process.on('exit', () => this.erase());
  }

  show(text: string): void {
    if (this.#isMidLine) return;
    // A line that wrapped could not be erased.
    this.#write(ERASE + text.slice(0, (process.stderr.columns || 80) - 1));
    this.#isShown = true;
  }

  erase(): void {
    if (this.#isShown) this.#write(ERASE);
    this.#isShown = false;
  }

  #giveWayTo(stream: NodeJS.WriteStream): void {
    const write = stream.write.bind(stream) as (chunk: string | Uint8Array, ...rest: unknown[]) => boolean;
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      if (chunk.length > 0) {
        this.erase();
        this.#isMidLine = chunk.at(-1) !== '\n' && chunk.at(-1) !== 0x0a;
      }
      return write(chunk, ...rest);
    };
  }
}
