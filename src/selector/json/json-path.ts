import type * as JsonP3 from 'json-p3';
import { compileOnce } from '../compile-once.js';
import { messageOf, SilklineError } from '../../base/errors.js';
import { onFirstUse } from '../../base/on-first-use.js';
import { parseJson, stringifyJson } from './exact-json.js';
import { type Comparison, FINAL_FUNCTIONS, standardForm } from './jayway.js';

const MAX_DEPTH = 1000;

const jsonP3 = onFirstUse<typeof JsonP3>('json-p3');

/** JSON text that is parsed once, however many paths read it. */
export class JsonText {
  #value: unknown;

  constructor(readonly text: string) {}

  get value(): unknown {
    return (this.#value ??= parseJson(this.text));
  }
}

function compileQuery(path: string): JsonP3.JSONPathQuery {
  const { JSONPathEnvironment, FunctionExpressionType } = jsonP3();
  const { ValueType, LogicalType } = FunctionExpressionType;
  const comparisons: Comparison[] = [];
  const environment = new JSONPathEnvironment({ maxRecursionDepth: MAX_DEPTH });
  environment.functionRegister.set('compare', {
    argTypes: [ValueType, ValueType, ValueType],
    returnType: LogicalType,
    call: (index, left, right) => comparisons[index as number](left, right),
  });
  const standard = standardForm(path, comparisons);
  try {
    return environment.compile(standard);
  } catch (cause) {
    // The library's message ends by quoting the rewritten path, which the user never wrote.
    throw new Error(messageOf(cause).replace(/ \('.*':\d+\)$/s, ''), { cause });
  }
}

function textOf(value: unknown): string {
  return typeof value === 'object' ? stringifyJson(value) : String(value as string);
}

/** Compiles a path into a search for its values, as text. A path to one array gives its members; null gives nothing. */
export const compileJsonPath = compileOnce('JSONPath', (written) => {
  if (written.trim() === '') throw new Error('it is empty');
  const [, path, name] = /^(.*?)(?:\.(\w+)\(\))?$/s.exec(written.trim())!;
  if (name !== undefined && !Object.hasOwn(FINAL_FUNCTIONS, name)) throw new Error(`${name}() is not a known function`);
  const query = compileQuery(path);
  const isSingular = query.singularQuery();

  function valuesIn(document: unknown): unknown[] {
    // The eager form spreads its results into a call, which overflows on a long array.
    const values: unknown[] = Array.from(query.lazyQuery(document as JsonP3.JSONValue), (node) => node.value);
    if (name === undefined) return isSingular ? values.flat() : values;
    const isEach = isSingular || (values.length > 0 && values.every(Array.isArray));
    return (isEach ? values : [values]).map(FINAL_FUNCTIONS[name]).flat();
  }

  return (json: JsonText): string[] => {
    try {
      return valuesIn(json.value)
        .filter((value) => value != null)
        .map(textOf);
    } catch (cause) {
      if (!(cause instanceof RangeError || cause instanceof jsonP3().JSONPathRecursionLimitError)) throw cause;
      throw new SilklineError('TOO_DEEP', `Cannot run "${written}": the JSON nests more than ${MAX_DEPTH} deep`, {
        cause,
      });
    }
  };
});
