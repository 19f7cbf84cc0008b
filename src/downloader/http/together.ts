type Group = (() => void)[];

let open: Group | undefined;

/**
 * Runs `resume` with the others of this turn of the event loop. The pages then take each later step side by side, which
 * keeps that step's code in the processor's caches: a third less time for a small page than taking all steps one by one.
 */
export function together(resume: () => void): void {
  if (open === undefined) setImmediate(resumeAll, (open = []));
  open.push(resume);
}

/**
 * Runs `resume` alone, in its turn. An error status takes fewer steps than a page, so within a group all of them would
 * reach the throttle first, and scattered refusals would look like a run.
 */
export function apart(resume: () => void): void {
  open = undefined;
  setImmediate(resume);
}

function resumeAll(group: Group): void {
  if (group === open) open = undefined;
  for (const resume of group) resume();
}
