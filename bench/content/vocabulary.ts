import { hasTellingNames, headingWords, namesOnPage, wordShare } from '../../src/selector/content/main/features.js';
import { WORD_STEP } from '../../src/selector/content/main/model.js';
import type { Box } from '../../src/selector/content/main/outline.js';
import type { Layout } from '../../src/selector/content/main/layout.js';
import { type LabelledPage, spellings } from './examples.js';
import { type Example, regress, type RegressionOptions } from './regression.js';
import { draw, seededRandom } from './random.js';

/** A word that fewer domains use might name a site. */
const FEWEST_DOMAINS = 15;
const KINDS = [['forum'], ['collection', 'listing'], ['article', 'documentation'], ['product']];

/** Weights by the hashes of words. */
export type Learned = Record<'names' | 'headings' | 'words', Map<number, number>> & { kinds: Map<number, number>[] };

type Learner = (isTrainedOn: (page: LabelledPage) => boolean) => Map<number, number>;
type Hashed = Omit<Example, 'words' | 'weight'> & { words: readonly number[] };

function learner(
  pages: LabelledPage[],
  examplesOf: (page: LabelledPage) => Hashed[],
  options: RegressionOptions,
): Learner {
  const hashes: number[] = [];
  const numbers = new Map<number, number>();
  const domains: Set<string>[] = [];
  const numberOf = (hash: number, domain: string): number => {
    let number = numbers.get(hash);
    if (number === undefined) numbers.set(hash, (number = hashes.push(hash) - 1));
    (domains[number] ??= new Set()).add(domain);
    return number;
  };
  // A domain of many pages must not teach its own habits.
  const weightOf = ({ sample }: LabelledPage): number =>
    pages.filter((page) => page.sample.domain === sample.domain).length ** -0.7;
  const examples = pages.map((page) => {
    const weight = weightOf(page);
    return examplesOf(page).map((example) => ({
      ...example,
      weight,
      words: Int32Array.from(example.words, (hash) => numberOf(hash, page.sample.domain)),
    }));
  });
  const isAllowed = Uint8Array.from(hashes, (hash, i) =>
    Number(domains[i].size >= FEWEST_DOMAINS && spellings.has(hash)),
  );
  return (isTrainedOn) => {
    const chosen = examples.filter((_, i) => isTrainedOn(pages[i]));
    const weights = regress(chosen, isAllowed, options);
    return new Map([...weights].map(([word, weight]) => [hashes[word], Math.round(weight / WORD_STEP) * WORD_STEP]));
  };
}

function namesAbove(innermost: Box): number[] {
  const names: number[] = [];
  for (let box = innermost; hasTellingNames(box); box = box.parent!) names.push(...box.label.names);
  return [...new Set(names)];
}

function headingsAbove(layout: Layout, block: number): number[] {
  const words: number[] = [];
  for (let at = block; at >= 0; at = layout.headings[at]) words.push(...headingWords(layout, at));
  return words;
}

/** Readies the pages once, and returns a function that learns a vocabulary from some of them. */
export function vocabularyLearner(pages: LabelledPage[]): (isTrainedOn: (page: LabelledPage) => boolean) => Learned {
  const random = seededRandom();
  const names = learner(
    pages,
    ({ layout, labels, weights }) =>
      draw(weights, 40, random).map((i) => ({ words: namesAbove(layout.blocks[i].box), share: 1, label: labels[i] })),
    { kept: 250, epochs: 2, rate: 0.1, damping: 20 },
  );
  const headings = learner(
    pages,
    ({ layout, labels, weights }) =>
      draw(weights, 20, random).map((i) => ({ words: headingsAbove(layout, i), share: 1, label: labels[i] })),
    { kept: 60, epochs: 2, rate: 0.2, damping: 10 },
  );
  const words = learner(
    pages,
    ({ layout, labels, weights }) =>
      draw(weights.map(Math.sqrt), 5, random).map((i) => {
        const { words } = layout.blocks[i];
        return { words, share: wordShare(words.length), label: labels[i] };
      }),
    { kept: 160, epochs: 2, rate: 0.4, damping: 1 },
  );
  const kinds = KINDS.map((kind) =>
    learner(
      pages,
      ({ layout, sample }) => [{ words: namesOnPage(layout), share: 1, label: Number(kind.includes(sample.kind)) }],
      { kept: 25, epochs: 6, rate: 0.15, damping: 2 },
    ),
  );
  return (isTrainedOn) => ({
    names: names(isTrainedOn),
    headings: headings(isTrainedOn),
    words: words(isTrainedOn),
    kinds: kinds.map((learn) => learn(isTrainedOn)),
  });
}
