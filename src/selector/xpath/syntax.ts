import type { Pattern } from '../regex.js';

export const AXES = [
  'ancestor',
  'ancestor-or-self',
  'attribute',
  'child',
  'descendant',
  'descendant-or-self',
  'following',
  'following-sibling',
  'namespace',
  'parent',
  'preceding',
  'preceding-sibling',
  'self',
] as const;

export type Axis = (typeof AXES)[number];

/** A node test, or one of Xsoup's calls that read a string from each node. */
export type NodeTest =
  | { kind: 'name'; name: string }
  | { kind: 'node' | 'text' | 'comment' }
  | { kind: 'processing-instruction'; target?: string }
  | { kind: 'content'; reader: string }
  | { kind: 'nth-text'; index: number }
  | { kind: 'regex'; attribute?: string; pattern: Pattern; group: number };

export interface LocationStep {
  axis: Axis;
  test: NodeTest;
  predicates: Expression[];
}

export interface Path {
  kind: 'path';
  from: 'root' | 'context' | Expression;
  steps: LocationStep[];
}

export type Expression = {
  column: number;
  /** Set on what one of Xsoup's tests of an attribute, such as `@id=main`, is rewritten to. */
  isXsoupTest?: boolean;
} & (
  | Path
  | { kind: 'constant'; value: string | number }
  | { kind: 'binary'; operator: string; left: Expression; right: Expression }
  | { kind: 'call'; name: string; args: Expression[] }
  | { kind: 'filter'; primary: Expression; predicates: Expression[] }
);

/** What `//` stands for. */
export const ANY_DEPTH: LocationStep = { axis: 'descendant-or-self', test: { kind: 'node' }, predicates: [] };

export function errorAt(column: number, problem: string): Error {
  return new Error(`${problem} at column ${column}`);
}

/** The name in an expression that is exactly `@name`. */
export function attributeNameIn(expression: Expression): string | undefined {
  if (expression.kind !== 'path' || expression.from !== 'context' || expression.steps.length !== 1) return undefined;
  return attributeNameOf(expression.steps[0]);
}

/** The name in a step that is exactly `@name`. */
export function attributeNameOf({ axis, test, predicates }: LocationStep): string | undefined {
  const isPlain = axis === 'attribute' && predicates.length === 0;
  return isPlain && test.kind === 'name' && !test.name.endsWith('*') ? test.name : undefined;
}
