/** A URL with fewer slashes, and no second parameter, is too short to repeat itself. */
const MAY_REPEAT = /^(?:[^/]*\/){6}|&/;
const MOST_OF_A_NAME = 3;
/** Dates and hashed folders repeat short segments by chance. */
const MOST_OF_A_NUMBER = 7;
const LONGEST_RUN = 8;

/** Whether a URL has grown as a wrong relative link makes it grow: /a/b/a/b/a/b/, or ?p=1&p=1&p=1. */
export function repeatsItself(url: string): boolean {
  if (!MAY_REPEAT.test(url)) return false;
  const [path, query = ''] = url.split('?', 2);
  const segments = path.split('/').slice(3).filter(Boolean);
  const pairs = query.split('&').filter((pair) => /^[^[%]+=/.test(pair));
  return (
    hasTooMany(segments, (segment) => (/^\d+$/.test(segment) ? MOST_OF_A_NUMBER : MOST_OF_A_NAME)) ||
    hasTooMany(pairs, () => 2) ||
    hasRunThrice(segments)
  );
}

function hasTooMany(parts: readonly string[], mostOf: (part: string) => number): boolean {
  const counts = new Map<string, number>();
  return parts.some((part) => {
    const count = (counts.get(part) ?? 0) + 1;
    counts.set(part, count);
    return count > 1 && count > mostOf(part);
  });
}

function hasRunThrice(segments: readonly string[]): boolean {
  for (let run = 2; run <= LONGEST_RUN; run++) {
    let repeated = 0;
    for (let i = run; i < segments.length; i++) {
      repeated = segments[i] === segments[i - run] ? repeated + 1 : 0;
      if (repeated === 2 * run) return true;
    }
  }
  return false;
}
