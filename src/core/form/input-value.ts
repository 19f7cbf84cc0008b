type Attributes = Readonly<Record<string, string | undefined>>;

const NUMBER = /^-?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** A browser empties an input of these types whose value has another shape. */
const SHAPES = new Map([
  ['number', NUMBER],
  ['date', /^\d{4,}-\d\d-\d\d$/],
  ['month', /^\d{4,}-\d\d$/],
  ['week', /^\d{4,}-W\d\d$/],
  ['time', /^\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?$/],
]);

function numberOr(text: string | undefined, fallback: number): number {
  return NUMBER.test(text ?? '') ? Number(text) : fallback;
}

/** A slider with no value stands in the middle, and none stands outside its range or between its steps. */
function sliderValue(attributes: Attributes): number {
  const min = numberOr(attributes.min, 0);
  const max = Math.max(min, numberOr(attributes.max, 100));
  const value = Math.min(max, Math.max(min, numberOr(attributes.value, (min + max) / 2)));
  if (attributes.step === 'any') return value;
  const step = Math.max(0, numberOr(attributes.step, 1)) || 1;
  const base = numberOr(attributes.min, numberOr(attributes.value, 0));
  const snapped = Number((base + Math.round((value - base) / step) * step).toPrecision(15));
  return snapped > max ? snapped - step : snapped;
}

/** The value of an input that is typed into or picked, as a browser tidies it. */
export function inputValue(type: string, attributes: Attributes): string {
  const { value = '' } = attributes;
  if (type === 'range') return String(sliderValue(attributes));
  if (type === 'color') return /^#[\da-f]{6}$/i.test(value) ? value.toLowerCase() : '#000000';
  if (SHAPES.get(type)?.test(value) === false) return '';
  const line = value.replace(/[\r\n]/g, '');
  return type === 'email' || type === 'url' ? line.trim() : line;
}
