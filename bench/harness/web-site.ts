import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { decodeHTMLAttribute, escapeAttribute } from 'entities';

/** Nothing can listen on port 0, so even a crawler that follows such a link reaches nobody. */
const ELSEWHERE = 'http://127.0.0.2:0/';
const URL_ATTRIBUTE = /((?<![\w-])(?:href|src|data|value)\s*=\s*)(?:"([^"<]*)"|'([^'<]*)'|([^\s"'<>\\]+))/gi;
const REFRESH = /(http-equiv\s*=\s*["']?)refresh/gi;

/**
 * Writes the pages of a folder of `.html` or `.html.gz` files, gzipped, behind one index. Their own links keep their
 * number and their paths, but all lead off the site, to loopback addresses.
 */
export function writeWebSite(root: string, folder: string): void {
  const files = readdirSync(folder).filter((file) => /\.html(?:\.gz)?$/.test(file));
  if (files.length === 0) throw new Error(`${folder} has no .html or .html.gz files`);
  const links = files.map((file, n) => {
    const bytes = readFileSync(join(folder, file));
    // As Latin-1, so that every other byte stays as it is.
    const page = harmless((file.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString('latin1'));
    // A page that the folder has twice would be passed over as a copy.
    const numbered = page.replace('</title>', ` ${n}</title>`);
    writeFileSync(join(root, `page${n}.html.gz`), gzipSync(Buffer.from(numbered, 'latin1')));
    return `<a href="/page${n}.html">${n}</a>`;
  });
  writeFileSync(join(root, 'index.html.gz'), gzipSync(`<!doctype html><title>Web</title><p>${links.join(' ')}</p>`));
}

function harmless(page: string): string {
  const moved = page.replace(REFRESH, '$1ignored').replace(URL_ATTRIBUTE, (all, name: string, ...values: string[]) => {
    const url = URL.parse(decodeHTMLAttribute(values[0] ?? values[1] ?? values[2]), ELSEWHERE);
    if (!url?.protocol.startsWith('http') || url.port === '0') return all;
    const [a, b, c] = createHash('sha256').update(url.host).digest();
    url.host = `127.${a | 1}.${b}.${c}:0`;
    const quote = values[0] !== undefined ? '"' : values[1] !== undefined ? "'" : '';
    return `${name}${quote}${escapeAttribute(url.href).replaceAll("'", '%27')}${quote}`;
  });
  const base = `<base href="${ELSEWHERE}">`;
  const start = /<head(?:\s[^>]*)?>/i.exec(moved.replace(/<!--[^]*?-->/g, (comment) => ' '.repeat(comment.length)));
  const at = start ? start.index + start[0].length : (/^[^<]*<!doctype[^>]*>/i.exec(moved)?.[0].length ?? 0);
  return moved.slice(0, at) + base + moved.slice(at);
}
