import { UsageError } from '../core/errors.js';
import { messageOf } from '../selector/errors.js';
import { spell } from './flags.js';

/** Refuses the first of these flags that was given. `why` follows its name, as in "needs --cache". */
export function refuse<Flags>(flags: Flags, names: readonly (keyof Flags & string)[], why: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new UsageError(`${spell(given)} ${why}`);
}

/** Puts a flag's name before whatever `use` finds wrong with its value. */
export function blaming<T>(flag: string, use: () => T): T {
  try {
    return use();
  } catch (cause) {
    throw new UsageError(`${flag}: ${messageOf(cause)}`, { cause });
  }
}
