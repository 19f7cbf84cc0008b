// Scores smartContent() and metadata() on WCXB: npm run example bench/content/accuracy.ts WCXB/dev
import { Html } from 'silkline';
import { HELD_OUT, mean, readSamples, type Sample, summary, tokensOf, wordF1 } from './wcxb.js';

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Give the path of WCXB's dev folder");

/** With a space at each end, so that `includes` finds whole words. */
const wordsOf = (text: string): string => ` ${tokensOf(text).join(' ')} `;
const isSame = (found: string, wanted: string): boolean => wordsOf(found) === wordsOf(wanted);
const isNested = (a: string, b: string): boolean => wordsOf(a).includes(wordsOf(b)) || wordsOf(b).includes(wordsOf(a));
const isSameDay = (found: string, wanted: string): boolean => found.slice(0, 10) === wanted.slice(0, 10);

function report(name: string, samples: Sample[]): void {
  const results = samples.map((sample) => {
    const html = new Html(sample.html(), sample.url);
    return { ...html.metadata(), f1: wordF1(tokensOf(html.smartContent().toString()), tokensOf(sample.content)) };
  });
  const rate = (field: 'title' | 'author' | 'published', agree: typeof isSame): string => {
    const hits = samples.flatMap(({ [field]: wanted }, i) => {
      const found = results[i][field];
      return wanted === undefined ? [] : Number(found !== null && agree(found, wanted));
    });
    return `${(100 * mean(hits)).toFixed(1)}% of ${hits.length}`;
  };
  const scores = results.map(({ f1 }) => f1);
  console.log(`${name}, ${samples.length} pages
  word F1  ${summary(samples, scores)}
  titles   ${rate('title', isSame)} the same words, ${rate('title', isNested)} one within the other
  dates    ${rate('published', isSameDay)} the same day
  authors  ${rate('author', isSame)} the same words`);
}

const samples = readSamples(folder);
for (const isHeldOut of [false, true]) {
  report(
    isHeldOut ? 'Held out' : 'Trained on',
    samples.filter(({ fifth }) => (fifth === HELD_OUT) === isHeldOut),
  );
}
