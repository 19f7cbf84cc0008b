import { describe, expect, it } from 'vitest';
import { readUrlList } from '../../src/index.js';
import { cli, expectRefusal, folderOf, rowsOf } from '../support/cli.js';
import { pageOf, serve } from '../support/server.js';

const [A, B] = ['http://127.0.0.1/a?q=1,2', 'http://127.0.0.1/é;b'];
const read = (content: string | Uint8Array) => readUrlList(`${folderOf({ list: content })}/list`);

describe('--urls', () => {
  it('takes start URLs from files, stdin and the command line', async () => {
    const { url } = await serve(({ path }) => pageOf(path));
    const cwd = folderOf({ 'list.txt': `${url}/file\n` });
    const rows = await rowsOf(['crawl', `${url}/argument`, '--urls', 'list.txt', '--urls', '-'], {
      cwd,
      input: `${url}/stdin`,
    });
    expect(rows.map(({ title }) => title as string).sort()).toEqual(['/argument', '/file', '/stdin']);
  });

  it('names the file and the line of a mistake, and fetches nothing', async () => {
    const site = await serve(() => '');
    const cwd = folderOf({ 'list.txt': `${site.url}\n\nhtp://oops\n` });
    expectRefusal(await cli(['crawl', '--urls', 'list.txt'], { cwd }), 2, /--urls list\.txt: line 3: "htp:\/\/oops"/);
    expect(site.hits).toEqual([]);
  });

  it.each<[string, string | Uint8Array]>([
    ['a BOM and CRLF', `\ufeff${A}\r\n${B}\r\n`],
    ['UTF-16', Buffer.from(`\ufeff${A}\r\n${B}\r\n`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${A}\r${B}`, 'utf16le').swap16()],
    ['blank lines and stray spaces', `\n  ${A}\t\n\n\u00a0${B}\u200b \n \n`],
    ['quotes', `"${A}"\n“${B}”`],
    ['the items of an array', `"${A}",\n"${B}"`],
    ['comments', `# from http://127.0.0.1/index\n${A}  # first, of two\n#${A}\n${B}`],
    ['a title and a heading', `Pages to check, 2027\n\nURL\n---\n${A}\n${B}`],
    ['a CSV export', `Report,,\n,,\nname,URL,image\n"Smith,\nJ","${A}",${B}\n,,\nB,${B},\nTotal,,\n`],
    ['semicolons', `sep=;\nNr;Adresse\n1;${A}\n2;"${B}"\n`],
    ['tabs and no heading', `${A}\tfirst\n${B}\tsecond\n`],
    ['a quoted cell with a line that starts with #', `note,url\n"one\n# two","${A}"\n"see\n${A}",${B}\n`],
    ['a comma at the end of one line', `${A},\n${B}\n`],
    ['JSON Lines', `# rows\n{"image":"${B}","url":"${A}","depth":1}\n\n{"url":"${B}"}\n`],
    ['a JSON array', JSON.stringify([{ page: A }, B], null, 2)],
    ['a column headed #', `#,url\n1,"${A}"\n2,${B}\n`],
  ])('reads a list with %s', async (_, content) => {
    expect(await read(content)).toEqual([A, B]);
  });

  it.each<[string | Uint8Array, RegExp]>([
    [`example.com\n${A}`, /line 1: .*did you mean "https:\/\/example.com"/],
    [`${B}\n${A} ${A}`, /line 2: .*one URL to a line/],
    [`${B}\n${A},${A}`, /line 2: .*one URL to a line/],
    [`${B}\n${A} the first`, /line 2: .*%20/],
    ['http://127.0.0.1/a,Home\nhttp://127.0.0.1/b,Shop', /line 1: .*one URL or several columns/],
    ['http://127.0.0.1/b,Tea', /line 1: .*one URL or several columns/],
    [`${B}\nhttp://127.0.0.1/b,tea`, /line 2: .*one URL or several columns/],
    [`name,url\n"Smith,${B}\n"Jones",${B}`, /line 3: .*not closed/],
    [`{"url":"${A}"}\n{"url":`, /line 2: .*JSON/],
    [`order,url\n1,${B}\n#2,${B}`, /line 3: .*a comment or a row/],
    [`from,to\n${B},${B}`, /line 2: several cells are URLs/],
    [`url,name\n${B},b\n${A},a`, /line 3: it has more cells/],
    [Buffer.from(`${A}\n${B}`, 'latin1'), /line 2: .*save the file as UTF-8/],
    ['PK\x03\x04\0\0', /not text/],
    ['url\n', /holds no URL/],
  ])('does not guess at %j', async (content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });

  it('keeps the commas of URLs that are plainly whole, or are under a heading', async () => {
    const urls = ['http://127.0.0.1/', 'http://127.0.0.1/Paris,_Texas', 'http://127.0.0.1/@52.5,13.4?fields=id,name'];
    expect(await read(urls.join('\n'))).toEqual(urls);
    expect(await read('url\nhttp://127.0.0.1/b,Tea')).toEqual(['http://127.0.0.1/b,Tea']);
  });

  it('reads a million lines', async () => {
    const urls = await read(Array.from({ length: 1e6 }, (_, n) => `http://127.0.0.1/${n}\r\n`).join(''));
    expect([urls.length, urls.at(-1)]).toEqual([1e6, 'http://127.0.0.1/999999']);
  });
});
