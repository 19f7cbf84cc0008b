import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

async function linesOf(example: string) {
  const args = ['--import', './dist/loader/register.js', `examples/${example}.ts`];
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd, timeout: 100_000 });
  expect(stderr).toBe('');
  return stdout.trimEnd().split('\n');
}

test('list-and-detail gives each product the list page that it was on', async () => {
  const products = (await linesOf('list-and-detail')).map((line) => JSON.parse(line));
  expect(products).toHaveLength(12);
  expect(products[0]).toEqual({ name: 'Silk scarf', price: '$10.00', listedOn: 'Products, page 1' });
  expect(products[11]).toEqual({ name: 'Wool robe', price: '$37.50', listedOn: 'Products, page 3' });
});

test('json-api follows the cursor to the end', async () => {
  const lines = await linesOf('json-api');
  expect(lines).toHaveLength(13);
  expect(lines.slice(-2)).toEqual(['{"name":"Wool robe","price":37.5}', '3 pages']);
});

test('model hands typed products to its pipeline', async () => {
  const lines = await linesOf('model');
  expect(lines).toHaveLength(13);
  expect(lines).toContain('product-2: Silk shirt costs 12.5');
  expect(lines.at(-1)).toBe('Total: 285');
});

test('login reaches the account page', async () => {
  expect(await linesOf('login')).toEqual([expect.stringMatching(/\/account: Your account$/)]);
});

test('depth-scheduler stops at the third level', async () => {
  expect(await linesOf('depth-scheduler')).toEqual([
    '1 Care guide',
    '2 Washing',
    '2 Storing',
    '3 Washing by hand',
    '3 Washing by machine',
    '3 Moths',
  ]);
});
