import { isIP, type Socket } from 'node:net';
import { codeOf } from './faults.js';

/** The head start that each address has on the next. */
const HEAD_START = 200;

/**
 * Connects to whichever address answers first, IPv6 and IPv4 in turn (RFC 8305). Node's `autoSelectFamily` cannot go
 * through a proxy, and gives up each address as it starts the next, which fails on a slow line.
 */
export async function raceAddresses(
  addresses: readonly string[],
  signal: AbortSignal,
  connect: (address: string, signal: AbortSignal) => Promise<Socket>,
): Promise<{ socket: Socket; address: string }> {
  signal.throwIfAborted();
  if (addresses.length === 1) return { socket: await connect(addresses[0], signal), address: addresses[0] };
  const waiting = alternated(addresses);
  const running = new Set<AbortController>();
  let timer: NodeJS.Timeout | undefined;
  let failure: unknown;
  const stopAllBut = (winner?: AbortController): void => {
    waiting.length = 0;
    clearTimeout(timer);
    for (const attempt of running) if (attempt !== winner) attempt.abort();
  };
  signal.addEventListener('abort', () => stopAllBut(), { once: true });
  return new Promise((resolve, reject) => {
    const startNext = (): void => {
      clearTimeout(timer);
      const address = waiting.shift();
      if (address === undefined) return running.size === 0 ? reject(failure) : undefined;
      const attempt = new AbortController();
      running.add(attempt);
      timer = setTimeout(startNext, HEAD_START);
      connect(address, attempt.signal).then(
        (socket) => {
          if (attempt.signal.aborted) return;
          stopAllBut(attempt);
          resolve({ socket, address });
        },
        (error: unknown) => {
          // A machine without IPv6 fails those addresses at once, which says nothing about the host.
          if (!failure || !/UNREACH|EADDRNOTAVAIL|EAFNOSUPPORT/.test(codeOf(error))) failure = error;
          attempt.abort();
          running.delete(attempt);
          startNext();
        },
      );
    };
    startNext();
  });
}

function alternated(addresses: readonly string[]): string[] {
  const first = addresses.filter((address) => isIP(address) === isIP(addresses[0]));
  const second = addresses.filter((address) => !first.includes(address));
  return addresses.flatMap((_, index) => [first[index] ?? [], second[index] ?? []].flat());
}
