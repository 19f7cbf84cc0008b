import { isUtf8 } from 'node:buffer';
import { normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import type * as Chardet from 'chardet';
import { ResultType, Sniffer, type SnifferOptions } from 'encoding-sniffer/sniffer';
import { onFirstUse } from '../../base/on-first-use.js';

const chardet = onFirstUse<typeof Chardet>('chardet');

/** A meta tag counts anywhere in the first kilobyte, and after that as long as the head lasts. */
const ALWAYS_SEARCHED = 1024;
const MOST_SEARCHED = 65_536;
/** Enough for a byte order mark. */
const MARK = 4;
/** How much text the detector is given, and how much of the body that is taken from. */
const SAMPLE = 4096;
const SAMPLED = 131_072;
/** The detector's confidence in a charset that the bytes merely do not rule out. */
const NO_EVIDENCE = 10;

/** A comment, an element whose content is not markup, or a tag and its name. Each may be cut off by the end. */
const MARKUP =
  /<!--[^]*?(?:-->|$)|<[!?][^>]*|<(script|style|title|textarea|xmp|iframe|noembed|noframes)[\s/>][^]*?(?:<\/\1|$)|<(\/?[a-z][^\s/>]*)(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*>?/gi;
const IN_HEAD = /^(?:html|head|\/?(?:meta|link|base|object|noscript|script|style|title))$/i;

const decoders = new Map<string, InstanceType<typeof TextDecoder>>();

/**
 * The charset of a body, in a browser's order: byte order mark, `forced`, the header, the document's own word, and
 * `otherwise`. With no `otherwise`, a body that is not valid UTF-8 goes to a detector.
 */
export function charsetOf(bytes: Uint8Array, contentType: string, forced?: string, otherwise?: string): string {
  const body = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const label = /;\s*charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType)?.[1];
  return (
    sniff(body.subarray(0, MARK), { userEncoding: forced, transportLayerEncodingLabel: label }) ??
    declaredIn(body, contentType) ??
    new Sniffer({ defaultEncoding: otherwise ?? (isUtf8(body) ? 'utf-8' : detect(body)) }).encoding
  );
}

export function decode(bytes: Uint8Array, charset: string): string {
  let decoder = decoders.get(charset);
  if (!decoder) decoders.set(charset, (decoder = new TextDecoder(charset)));
  return decoder.decode(bytes);
}

function sniff(bytes: Uint8Array, options?: SnifferOptions): string | undefined {
  const sniffer = new Sniffer(options);
  sniffer.write(bytes);
  return sniffer.resultType === ResultType.DEFAULT ? undefined : sniffer.encoding;
}

/** By a meta tag, which counts only in HTML, or else by an XML declaration. */
function declaredIn(body: Buffer, contentType: string): string | undefined {
  const start = body.toString('latin1', 0, ALWAYS_SEARCHED);
  const isXml = /^<\?xml[^]*<(?:rss|feed|urlset|sitemapindex|rdf:RDF)[\s>]/.test(start);
  const byMeta =
    !isXml && /^\s*(?:$|text\/html)/i.test(contentType)
      ? (metaIn(body, start) ?? metaIn(body, body.toString('latin1', 0, MOST_SEARCHED)))
      : undefined;
  return byMeta ?? (/^\0?<\0?\?/.test(start) ? sniff(body.subarray(0, start.indexOf('>') + 1)) : undefined);
}

/** The sniffer would obey a tag that is quoted in a script, so it is shown only the real ones. */
function metaIn(body: Buffer, text: string): string | undefined {
  let inHead = true;
  for (const { 0: tag, 2: name, index } of text.matchAll(MARKUP)) {
    if (!name) continue;
    inHead &&= IN_HEAD.test(name);
    const charset =
      name.toLowerCase() === 'meta' && tag.endsWith('>') && sniff(body.subarray(index, index + tag.length));
    // Browsers overlook a later tag, and guess. For a body that is not UTF-8, the tag is the best guess there is.
    if (charset) return inHead || index < ALWAYS_SEARCHED || !isUtf8(body) ? charset : undefined;
  }
  return undefined;
}

/** Markup and scripts would drown the few words that tell charsets apart, so the detector gets those words' lines. */
function detect(body: Buffer): string {
  const first = body.findIndex((byte) => byte > 0x7f);
  const lines = body.toString('latin1', Math.max(first - 256, 0), first + SAMPLED).split(/[<>"\n]/);
  const sample = lines.filter((line) => /[\x80-\xff]/.test(line)).join(' ');
  const matches = chardet().analyse(Buffer.from(sample.slice(0, SAMPLE), 'latin1'));
  // The detector names UTF-8 only for a stray byte or two among many good characters.
  if (matches.some(({ name }) => name === 'UTF-8')) return 'utf-8';
  const best = matches.find(({ name }) => !/^(?:utf-16|replacement)/.test(normalizeEncoding(name) ?? 'replacement'));
  return best && best.confidence > NO_EVIDENCE ? best.name : 'windows-1252';
}
