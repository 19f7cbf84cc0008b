// WCXB, the Web Content Extraction Benchmark, by Murrough Foley (CC-BY-4.0):
// https://github.com/Murrough-Foley/web-content-extraction-benchmark
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { getDomain } from 'tldts';

/** The fifth of the domains that nothing is trained or tuned on. */
export const HELD_OUT = 0;

export interface Sample {
  readonly id: string;
  readonly url: string | undefined;
  readonly domain: string;
  /** From 0 to 4, by a hash of the domain. */
  readonly fifth: number;
  readonly kind: string;
  readonly content: string;
  readonly title: string | undefined;
  readonly author: string | undefined;
  readonly published: string | undefined;
  html(): string;
}

interface Truth {
  url?: string;
  _internal?: { page_type?: { primary?: string } };
  ground_truth: Partial<Record<'main_content' | 'title' | 'author' | 'publish_date', string | null>>;
}

/** The pages in a folder that has `ground-truth/` and `html/`. */
export function readSamples(folder: string): Sample[] {
  return readdirSync(join(folder, 'ground-truth')).map((file) => {
    const {
      url,
      _internal,
      ground_truth: truth,
    } = JSON.parse(readFileSync(join(folder, 'ground-truth', file), 'utf8')) as Truth;
    const id = file.replace(/\.json$/, '');
    const domain = getDomain(url ?? '') ?? file;
    return {
      id,
      url: url || undefined,
      domain,
      fifth: createHash('sha256').update(domain).digest().readUInt32BE(0) % 5,
      kind: _internal?.page_type?.primary?.replace('category', 'collection') ?? 'article',
      content: truth.main_content ?? '',
      title: truth.title || undefined,
      author: truth.author || undefined,
      published: truth.publish_date || undefined,
      html: () => gunzipSync(readFileSync(join(folder, 'html', `${id}.html.gz`))).toString(),
    };
  });
}

/** The words of a text as the benchmark's scorer finds them, with Python's `\w+`. */
export function tokensOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** The F1 of two bags of words. */
export function wordF1<Word>(found: readonly Word[], wanted: readonly Word[]): number {
  if (wanted.length === 0) return Number(found.length === 0);
  const left = new Map<Word, number>();
  for (const word of wanted) left.set(word, (left.get(word) ?? 0) + 1);
  let shared = 0;
  for (const word of found) {
    const count = left.get(word);
    if (!count) continue;
    left.set(word, count - 1);
    shared++;
  }
  return (2 * shared) / (found.length + wanted.length);
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** The mean score of all pages and of each kind, on one line. */
export function summary(samples: readonly Sample[], scores: readonly number[]): string {
  const kinds = [...new Set(samples.map(({ kind }) => kind))].sort();
  const ofKind = (kind: string): number => mean(scores.filter((_, i) => samples[i].kind === kind));
  return `${mean(scores).toFixed(4)} (${kinds.map((kind) => `${kind} ${ofKind(kind).toFixed(3)}`).join(', ')})`;
}
