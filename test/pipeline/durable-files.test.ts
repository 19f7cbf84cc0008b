import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { renameWhenFreeSync, syncFolder, writeWhole } from '../../src/storage/durable-files.js';
import { tempDir } from '../support/temp.js';
import { read } from './support.js';

// No file system at hand gives these errors, so the two calls fail as those that do.
const faults = vi.hoisted(() => ({ sync: '', renames: [] as string[] }));
vi.mock('node:fs/promises', async (original) => {
  const fs = await original<typeof import('node:fs/promises')>();
  const fail = (code: string) => Promise.reject(Object.assign(new Error(code), { code }));
  return {
    ...fs,
    open: async (path: string, flags: string) =>
      Object.assign(await fs.open(path, flags), { sync: () => fail(faults.sync) }),
    rename: (from: string, to: string) =>
      faults.renames.length > 0 ? fail(faults.renames.shift()!) : fs.rename(from, to),
  };
});
vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const renameSync = (from: string, to: string) => {
    if (faults.renames.length > 0) throw Object.assign(new Error('held'), { code: faults.renames.shift() });
    fs.renameSync(from, to);
  };
  return { ...fs, renameSync };
});

test('a folder that cannot be synced is passed over, but a failing disk is not', async () => {
  for (faults.sync of ['EINVAL', 'ENOTSUP']) await expect(syncFolder(tempDir())).resolves.toBeUndefined();
  faults.sync = 'EIO';
  await expect(syncFolder(tempDir())).rejects.toThrow('EIO');
});

test('a rename waits for a program that holds the file, and for nothing else', async () => {
  const path = join(tempDir(), 'file');
  faults.renames = ['EPERM', 'EBUSY', 'EACCES'];
  await writeWhole(path, 'first', 'file');
  faults.renames = ['ENOSPC'];
  await expect(writeWhole(path, 'second', 'file')).rejects.toThrow('ENOSPC');
  faults.renames = ['EPERM', 'EBUSY'];
  renameWhenFreeSync(path, `${path}.moved`);
  expect(read(`${path}.moved`)).toBe('first');
});
