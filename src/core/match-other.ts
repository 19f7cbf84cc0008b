/** What a part of a composite answers once it has had its turn: whether the parts after it are tried too. */
export const MatchOther = {
  /** Later parts that match get their turn too. */
  YES: 'YES',
  /** No later part is tried. Returning nothing means the same. */
  NO: 'NO',
} as const;
export type MatchOther = (typeof MatchOther)[keyof typeof MatchOther];
