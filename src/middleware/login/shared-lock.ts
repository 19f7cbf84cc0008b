/** Lets many calls run side by side, or one alone. One that waits to be alone goes before any that comes later. */
export class SharedLock {
  #sharing = 0;
  #alone: Promise<unknown> | undefined;
  #onIdle: (() => void) | undefined;

  async shared<T>(action: () => Promise<T>): Promise<T> {
    while (this.#alone) await this.#alone;
    this.#sharing++;
    try {
      return await action();
    } finally {
      if (--this.#sharing === 0) this.#onIdle?.();
    }
  }

  async alone<T>(action: () => Promise<T>): Promise<T> {
    while (this.#alone) await this.#alone;
    const idle = new Promise<void>((resolve) => (this.#sharing === 0 ? resolve() : (this.#onIdle = resolve)));
    const result = idle.then(action).finally(() => (this.#alone = undefined));
    this.#alone = result.catch(() => {});
    return result;
  }
}
