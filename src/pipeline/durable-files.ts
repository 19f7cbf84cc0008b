import { open, readFile, rename, rm, writeFile } from 'node:fs/promises';

/** Makes the names in a folder survive a power cut. Windows has no such call, and needs none. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

/** Writes by way of a draft, so that the file is always either whole or as it was. `flush` waits for the disk. */
export async function writeWhole(path: string, text: string, flush: boolean): Promise<void> {
  const draft = `${path}.draft`;
  try {
    await writeFile(draft, text, { flush });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Undefined if there is no such file. */
export function readIfPresent(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
    return undefined;
  });
}
