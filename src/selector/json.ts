import { Selectable } from './selectable.js';

/** A JSON document, parsed on first use. */
export class Json extends Selectable {
  constructor(text: string) {
    super([text]);
  }
}
