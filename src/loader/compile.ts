import { readFileSync } from 'node:fs';
import { compileFunction } from 'node:vm';
import type * as Oxc from 'oxc-transform';
import { SilklineError } from '../base/errors.js';
import { showPath } from './position.js';
import { onFirstUse } from '../base/on-first-use.js';

const oxc = onFirstUse<typeof Oxc>('oxc-transform');

export interface Compiled {
  code: string;
  format: 'module' | 'commonjs';
}

/** oxc prints each import on a line of its own. */
const NAMED_IMPORT = /^import (?:([^\s,{]+), )?\{ (.+) \} from (".*");$/gm;

/** Turns a TypeScript or JavaScript file into what Node runs. It reads no tsconfig: decorators are always the legacy kind. */
export function compile(path: string): Compiled {
  const source = readFileSync(path, 'utf8');
  const { code, map, helpersUsed } = transform(path, source, true);
  if (path.endsWith('js') && Object.keys(helpersUsed).length === 0) return withFormat(path, source);
  const linked =
    'decorateMetadata' in helpersUsed ? loosenTypeImports(code, transform(path, source, false).code) : code;
  const inlineMap = Buffer.from(JSON.stringify(map)).toString('base64');
  return withFormat(path, `${linked}\n//# sourceMappingURL=data:application/json;base64,${inlineMap}`);
}

function transform(path: string, source: string, withMetadata: boolean): Oxc.TransformResult {
  const { transformSync } = oxc();
  const result = transformSync(path, source, {
    lang: path.endsWith('ts') ? 'ts' : 'js',
    sourceType: /\.m[jt]s$/.test(path) ? 'module' : 'unambiguous',
    target: `node${process.versions.node.split('-')[0]}`,
    // Without strictNullChecks, `number | null` is recorded as Number and not as Object.
    decorator: { legacy: true, strictNullChecks: false, emitDecoratorMetadata: withMetadata && path.endsWith('ts') },
    sourcemap: true,
  });
  const error = result.errors.find(({ severity }) => (severity as string) === 'Error');
  if (!error) return result;
  // oxc counts bytes.
  const lines = Buffer.from(source)
    .toString('utf8', 0, error.labels[0]?.start ?? 0)
    .split('\n');
  const position = `${showPath(path)}:${lines.length}:${lines[lines.length - 1].length + 1}`;
  throw new SilklineError('BAD_SYNTAX', `${position}: ${error.message}`);
}

/**
 * Decorator metadata keeps the import of each type that it names, since one file cannot tell a class from an interface.
 * An interface has no export to link to, so the names that only metadata uses are read from the module's namespace.
 */
function loosenTypeImports(code: string, codeWithoutMetadata: string): string {
  const values = new Set([...codeWithoutMetadata.matchAll(NAMED_IMPORT)].flatMap((match) => match[2].split(', ')));
  return code.replace(NAMED_IMPORT, (line, main: string | undefined, list: string, from: string, offset: number) => {
    const names = list.split(', ');
    const types = names.filter((name) => !values.has(name)).map((name) => name.replace(' as ', ': '));
    if (types.length === 0) return line;
    const kept = `import ${main ? `${main}, ` : ''}{ ${names.filter((name) => values.has(name)).join(', ')} } from ${from};`;
    return `${kept} import * as _types${offset} from ${from}; const { ${types.join(', ')} } = _types${offset};`;
  });
}

/** The syntax decides, as it does in Node for a file with no package.json. */
function withFormat(path: string, code: string): Compiled {
  if (/\.m[jt]s$/.test(path)) return { code, format: 'module' };
  try {
    compileFunction(code);
    return { code, format: 'commonjs' };
  } catch {
    return { code, format: 'module' };
  }
}
