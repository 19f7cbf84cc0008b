import { UsageError } from '../core/errors.js';
import { spell } from './flags/values.js';

/** Refuses the first of these flags that was given. `why` follows its name, as in "needs --cache". */
export function refuse<Flags>(flags: Flags, names: readonly (keyof Flags & string)[], why: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new UsageError(`${spell(given)} ${why}`);
}
