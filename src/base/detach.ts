/** V8 copies a substring or a concatenation shorter than this, and points into its sources otherwise. */
const SHORTEST_SHARED = 13;

/** A copy of `text` that does not keep alive the page that it was cut from. */
export function detach(text: string): string {
  // Slicing a concatenation first flattens it into new storage.
  return text.length < SHORTEST_SHARED ? text : (' ' + text).slice(1);
}

/** The same for text that `encodeURI` leaves alone, such as a plain URL. This copy is flat, and so quick to compare. */
export function detachPlain(text: string): string {
  return encodeURI(text);
}
