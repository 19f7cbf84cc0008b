/** What a part of a composite answers once it has had its turn: whether the parts after it are tried too. */
export const MatchOther = { YES: 'YES', NO: 'NO' } as const;
export type MatchOther = (typeof MatchOther)[keyof typeof MatchOther];
