import { SilklineError } from '../base/errors.js';
import { parseJson } from './json/exact-json.js';
import { JsonText } from './json/json-path.js';
import { Selectable } from './selectable.js';

/** A JSON document, parsed on first use. */
export class Json extends Selectable {
  readonly #text: string;

  constructor(text: string) {
    super([new JsonText(text)]);
    this.#text = text;
  }

  /** The JSON inside the JSONP call `callback(...)`. */
  removePadding(callback: string): Json {
    // Express, for one, writes `/**/ typeof cb === 'function' && cb(...)`.
    const call = this.#text.replace(/^\s*(\/\*\*\/\s*)?(typeof \S+ === 'function' && )?/, '');
    const rest = call.slice(callback.length).trimStart();
    const close = rest.lastIndexOf(')');
    if (!call.startsWith(callback) || !rest.startsWith('(') || close < 0) {
      throw new SilklineError('BAD_JSON', `The text is not a call of ${callback}(...); check the callback's name`);
    }
    return new Json(rest.slice(1, close));
  }

  /** The document's value. An integer that a number would round is a bigint. `Value` is not checked. */
  toObject<Value = unknown>(): Value {
    return parseJson(this.#text) as Value;
  }

  /** The members of a document that is an array. */
  toList<Member = unknown>(): Member[] {
    const list = this.toObject();
    if (!Array.isArray(list)) throw new SilklineError('BAD_JSON', 'The JSON is not an array; use toObject');
    return list as Member[];
  }
}
