import { Selectable } from './selectable.js';

/** A string, or a list of them, to select from. */
export class PlainText extends Selectable {
  constructor(text: string | readonly string[]) {
    super(typeof text === 'string' ? [text] : [...text]);
  }
}
