import type { Socket } from 'node:net';
import { onFirstUse } from '../../base/on-first-use.js';

/** Slips of old servers that browsers forgive: odd bytes and folded lines in headers, bare LFs, and sloppy chunking. */
const FORGIVEN = ['headers', 'optional_cr_before_lf', 'chunked_length', 'spaces_after_chunk_size'];

const undiciSymbols = onFirstUse<{ kParser: symbol }>('undici/lib/core/symbols.js');

interface Parser {
  ptr: number;
  llhttp?: Record<string, ((parser: number, isOn: 1) => void) | undefined>;
}

/**
 * Relaxes the parser that undici has put on a socket. Its strictness guards proxies against smuggled messages, and a
 * crawler passes none on. undici has no option for this; if its insides change, parsing simply stays strict.
 */
export function forgiveSlips(socket: Socket): void {
  const parser = Reflect.get(socket, undiciSymbols().kParser) as Parser | undefined;
  for (const slip of FORGIVEN) parser?.llhttp?.[`llhttp_set_lenient_${slip}`]?.(parser.ptr, 1);
}
