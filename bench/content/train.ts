// Trains the main-content model and writes its weights: npm run example bench/content/train.ts WCXB/dev
import { writeFileSync } from 'node:fs';
import { chooseBlocks } from '../../src/selector/content/main/choose.js';
import { describeBlocks } from '../../src/selector/content/main/features.js';
import { WORD_STEP } from '../../src/selector/content/main/model.js';
import { Network } from '../../src/selector/content/main/network.js';
import { WordTable } from '../../src/selector/content/main/words.js';
import { descend, type Lesson } from './descent.js';
import { type LabelledPage, labelPage, spellings } from './examples.js';
import { seededRandom } from './random.js';
import { vocabularyLearner } from './vocabulary.js';
import { HELD_OUT, readSamples, summary, tokensOf, wordF1 } from './wcxb.js';

const OUTPUT = 'src/selector/content/main/weights.ts';
const FOLDS = [1, 2, 3, 4];

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Give the path of WCXB's dev folder");
const random = seededRandom();
const samples = readSamples(folder).filter(({ fifth }) => fifth !== HELD_OUT);
const forms = samples.map((sample) => labelPage(sample, random));
const pages = forms.flatMap(({ whole }) => whole ?? []);

// The network learns from what a vocabulary makes of pages that it has not seen, as will be so in use.
const learnVocabulary = vocabularyLearner(pages);
const vocabularies = new Map(FOLDS.map((fold) => [fold, learnVocabulary(({ sample }) => sample.fifth !== fold)]));

/** Nearly all the pages are in English. With none of its words known, a page stands in for other languages. */
function lessonOf(page: LabelledPage, weight: number, isForeign: boolean): LabelledPage & Lesson {
  const { names, headings, words, kinds } = vocabularies.get(page.sample.fifth)!;
  return {
    ...page,
    weight,
    rows: describeBlocks(page.layout, {
      names: new WordTable(names),
      headings: new WordTable(isForeign ? [] : headings),
      words: new WordTable(isForeign ? [] : words),
      kinds: kinds.map((kind) => new WordTable(kind)),
    }),
  };
}

const lessons = [
  ...pages.map((page) => lessonOf(page, 1, false)),
  ...pages.filter((_, i) => i % 4 === 0).map((page) => lessonOf(page, 0.5, true)),
  ...forms.flatMap(({ short }) => short ?? []).map((page, i) => lessonOf(page, 0.8, i % 4 === 0)),
];

const trainWithout = (fifth: number): Uint8Array => descend(lessons.filter(({ sample }) => sample.fifth !== fifth));

function crossValidate(): string {
  const networks = new Map(FOLDS.map((fold) => [fold, new Network(trainWithout(fold))]));
  const scores = pages.map(({ sample, layout, tokens, truth }, i) => {
    const kept = chooseBlocks(layout, networks.get(sample.fifth)!.judge(lessons[i].rows));
    return wordF1(tokens.filter((_, block) => kept[block]).flat(), truth);
  });
  const blank = samples.filter((_, i) => forms[i].whole === undefined);
  const all = [...pages.map(({ sample }) => sample), ...blank];
  scores.push(...blank.map(({ content }) => wordF1([], tokensOf(content))));
  return summary(all, scores);
}

/** A template literal, in lines. */
function literal(text: string): string {
  return `\`\n${text.replace(/(.{1,118})(?: |$)|(.{118})/g, '$1$2\n')}\``;
}

function listOf(weights: ReadonlyMap<number, number>): string {
  const byWeight = new Map<number, string[]>();
  for (const [hash, weight] of weights) byWeight.set(weight, [...(byWeight.get(weight) ?? []), spellings.get(hash)!]);
  const groups = [...byWeight].filter(([weight]) => weight !== 0).sort(([a], [b]) => a - b);
  return literal(groups.map(([weight, words]) => `${weight / WORD_STEP} ${words.sort().join(' ')}`).join(' '));
}

console.log(`Cross-validated F1: ${crossValidate()}`);
const network = Buffer.from(trainWithout(HELD_OUT)).toString('base64');
const { names, headings, words, kinds } = learnVocabulary(() => true);
writeFileSync(
  OUTPUT,
  `// Written by bench/content/train.ts, from the Web Content Extraction Benchmark by Murrough Foley (CC-BY-4.0):
// https://github.com/Murrough-Foley/web-content-extraction-benchmark
import type { Weights } from './model.js';

export const WEIGHTS: Weights = {
  names: ${listOf(names)},
  headings: ${listOf(headings)},
  words: ${listOf(words)},
  kinds: [
${kinds.map((kind) => `    ${listOf(kind)},\n`).join('')}  ],
  network: ${literal(network)},
};
`,
);
