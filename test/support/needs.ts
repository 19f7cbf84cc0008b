/**
 * For `describe.runIf(needs(present, 'what to install'))`. A test whose server or program is absent is skipped with a
 * line that says what to install; in CI it fails.
 */
export function needs(present: unknown, install: string): boolean {
  if (present) return true;
  if (process.env.CI) throw new Error(`Cannot run these tests: install ${install}`);
  process.stderr.write(`Skipping tests: install ${install}\n`);
  return false;
}
