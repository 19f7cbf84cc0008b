import { FUNCTIONS } from './functions.js';
import { compileBinary, windowOf } from './operators.js';
import { compileFilter, compilePath } from './path.js';
import { errorAt, type Expression } from './syntax.js';
import { type Compiled, USES_NODE } from './values.js';

const ROOT: Compiled = { type: 'nodes', uses: 0, evaluate: (_node, run) => [run.root] };
const CONTEXT: Compiled = { type: 'nodes', uses: USES_NODE, evaluate: (node) => [node] };

function compilePredicate(expression: Expression): Compiled {
  const compiled = compile(expression, true);
  return compiled.type === 'number' ? { ...compiled, window: windowOf('=', compiled) } : compiled;
}

function compileNodes(expression: Expression, isInPredicate: boolean): Compiled {
  const compiled = compile(expression, isInPredicate);
  if (compiled.type !== 'nodes') throw errorAt(expression.column, `expected a path but found a ${compiled.type}`);
  return compiled;
}

function compileCall({ name, args, column }: Extract<Expression, { kind: 'call' }>, isInPredicate: boolean): Compiled {
  if (!Object.hasOwn(FUNCTIONS, name)) throw errorAt(column, `${name}() is not an XPath 1.0 function`);
  const definition = FUNCTIONS[name];
  const [least, most] = definition.arity;
  if (args.length < least || args.length > most) {
    const wanted = least === most ? least : `${least} or ${most === Infinity ? 'more' : most}`;
    throw errorAt(column, `${name}() takes ${wanted} argument${wanted === 1 ? '' : 's'}, not ${args.length},`);
  }
  const compileArgument = definition.needsNodes ? compileNodes : compile;
  const compiled = args.length === 0 && most === 1 ? [CONTEXT] : args.map((arg) => compileArgument(arg, isInPredicate));
  const uses = compiled.reduce((all, argument) => all | argument.uses, definition.uses ?? 0);
  return { type: definition.type, uses, evaluate: definition.build(compiled) };
}

function compileParts(expression: Expression, isInPredicate: boolean): Compiled {
  switch (expression.kind) {
    case 'constant': {
      const { value } = expression;
      return { type: typeof value as 'string' | 'number', uses: 0, evaluate: () => value };
    }
    case 'call':
      return compileCall(expression, isInPredicate);
    case 'binary':
      return compileBinary(
        expression,
        compile(expression.left, isInPredicate),
        compile(expression.right, isInPredicate),
      );
    case 'filter':
      return compileFilter(
        compileNodes(expression.primary, isInPredicate),
        expression.predicates.map(compilePredicate),
      );
    case 'path': {
      const { from, steps } = expression;
      const start = from === 'root' ? ROOT : from === 'context' ? CONTEXT : compileNodes(from, isInPredicate);
      return compilePath(start, steps, compilePredicate, isInPredicate);
    }
  }
}

/** Whether all that an expression reads of its context node is the parent, as in `contains(.., 'x')`. */
function readsOnlyParent(expression: Expression): boolean {
  switch (expression.kind) {
    case 'constant':
      return true;
    case 'call':
      return expression.args.length > 0 && !FUNCTIONS[expression.name].uses && expression.args.every(readsOnlyParent);
    case 'binary':
      return readsOnlyParent(expression.left) && readsOnlyParent(expression.right);
    case 'filter':
      return readsOnlyParent(expression.primary);
    case 'path': {
      const { from, steps } = expression;
      return typeof from === 'object' ? readsOnlyParent(from) : from === 'root' || steps[0].axis === 'parent';
    }
  }
}

/**
 * Compiles an expression to closures. A part of a predicate that ignores its context is evaluated once a run, and a
 * value that depends only on the parent once for all of its children.
 */
export function compile(expression: Expression, isInPredicate = false): Compiled {
  const compiled = compileParts(expression, isInPredicate);
  const { type, uses, evaluate } = compiled;
  if (!isInPredicate || expression.kind === 'constant') return compiled;
  if (uses !== 0 && (type === 'nodes' || !readsOnlyParent(expression))) return compiled;
  return {
    type,
    uses,
    evaluate: (node, run) =>
      run.once(compiled, uses === 0 ? null : run.parentOf(node), () => evaluate(node, run, 1, 1)),
  };
}
