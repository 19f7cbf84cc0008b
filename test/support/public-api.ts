import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { API, type Symbol as TsSymbol, SymbolFlags } from 'typescript/sync';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const ENTRIES = ['src/index.ts', 'src/di.ts'];

/** An editor shows a contract's comment on the member that implements it. */
const CONTRACTS = [
  'PageProcessor',
  'SubPageProcessor',
  'Scheduler',
  'AcknowledgingScheduler',
  'Middleware',
  'Downloader',
  'ProxyProvider',
  'Pipeline',
];

/** The package's own exports, types included, and those of them and their members that have no doc comment. */
export function readPublicApi(): { exported: string[]; uncommented: string[] } {
  const api = new API({ cwd: ROOT });
  try {
    const [{ checker, program }] = api
      .createSnapshot({ openProjects: [join(ROOT, 'tsconfig.build.json')] })
      .getProjects();
    const isOwn = ({ declarations }: TsSymbol) => declarations.some(({ path }) => !path.includes('/node_modules/'));
    const hasComment = (symbol: TsSymbol) => symbol.getDocumentationComment(checker) !== '';
    const isPublic = (member: TsSymbol) =>
      isOwn(member) &&
      !member.name.includes('#') &&
      !member.declarations.some((declaration) => declaration.resolve()!.getText().startsWith('private ')) &&
      !member.getJsDocTags(checker).some(({ name }) => name === 'internal');
    const membersOf = (symbol: TsSymbol) =>
      [
        ...(symbol.flags & (SymbolFlags.Class | SymbolFlags.Interface)
          ? [checker.getDeclaredTypeOfSymbol(symbol)]
          : []),
        ...(symbol.flags & SymbolFlags.Value ? [checker.getTypeOfSymbol(symbol)] : []),
      ]
        .flatMap((type) => checker.getPropertiesOfType(type))
        .filter(isPublic);

    const symbols = new Map(
      ENTRIES.flatMap((entry) =>
        checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(join(ROOT, entry))!)!),
      )
        .map(
          (symbol) =>
            [symbol.name, symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol] as const,
        )
        .filter(([, symbol]) => isOwn(symbol)),
    );
    const inheritedBy = (symbol: TsSymbol) =>
      CONTRACTS.map((name) => symbols.get(name)!)
        .filter((contract) => contract !== symbol && symbol.flags & SymbolFlags.Class)
        .filter((contract) =>
          checker.isTypeAssignableTo(
            checker.getDeclaredTypeOfSymbol(symbol),
            checker.getDeclaredTypeOfSymbol(contract),
          ),
        )
        .flatMap((contract) => membersOf(contract).filter(hasComment))
        .map(({ name }) => name);

    const uncommented = [...symbols].flatMap(([name, symbol]) => {
      const inherited = inheritedBy(symbol);
      const members = membersOf(symbol).filter((member) => !hasComment(member) && !inherited.includes(member.name));
      return [...(hasComment(symbol) ? [] : [name]), ...members.map((member) => `${name}.${member.name}`)];
    });
    return { exported: [...symbols.keys()], uncommented };
  } finally {
    api.close();
  }
}
