import type { Selectable } from '../selector/selectable.js';

/** The http and https links of a selection, without fragments, each once and in order. */
export function distinctLinks(selection: Selectable): string[] {
  const distinct = new Set<string>();
  for (const link of selection.links().all()) {
    const hash = link.indexOf('#');
    distinct.add(hash < 0 ? link : link.slice(0, hash));
  }
  return [...distinct].filter((url) => url.startsWith('https://') || url.startsWith('http://'));
}
