const PROCESSOR = `import { type Page, type PageProcessor, Site } from 'silkline';
import { injectable } from 'silkline/di';

/** Takes a few fields from each page, and follows its links within the site. */
@injectable()
export class SiteProcessor implements PageProcessor {
  getSite(): Site {
    return Site.me().setStayOnSite(true).setSleepTime(100);
  }

  process(page: Page): void {
    const html = page.getHtml();
    page.putField('url', page.getUrl().get());
    page.putField('title', html.css('title', 'allText').get());
    page.putField('heading', html.css('h1', 'allText').get());
    page.addTargetRequests(html.links().all());
  }
}
`;

const MODULE = `import { PageProcessor, Pipeline, QueueScheduler, Scheduler, SqlPipeline } from 'silkline';
import { ContainerModule } from 'silkline/di';
import { SiteProcessor } from './processor.js';

const url = process.env.DATABASE_URL ?? 'sqlite:items.db';

export default new ContainerModule(({ bind }) => {
  bind(PageProcessor).to(SiteProcessor);
  bind(Scheduler).toConstantValue(new QueueScheduler({ levelLimit: 3 }));
  bind(Pipeline).toConstantValue(new SqlPipeline({ url, table: 'pages', key: ['url'] }));
});
`;

const TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Page } from 'silkline';
import { SiteProcessor } from '../src/processor.js';

test('takes the fields and the links from a page', () => {
  const page = Page.fromHtml('<title>Shop</title><h1>Scarves</h1><a href="/silk">Silk</a>', 'https://example.com/');

  new SiteProcessor().process(page);

  assert.deepEqual(page.getResultItems().getAll(), { url: 'https://example.com/', title: 'Shop', heading: 'Scarves' });
  assert.deepEqual(
    page.getTargetRequests().map((request) => request.getUrl()),
    ['https://example.com/silk'],
  );
});
`;

const README = `A crawler built on Silkline.

| Command | What it does |
|---|---|
| \`npm install\` | Installs Silkline and TypeScript |
| \`npm test\` | Tests the processor, with no network |
| \`npm run check\` | Checks the types |
| \`npm start -- https://example.com\` | Crawls three levels into \`items.db\`, or into \`DATABASE_URL\` |
| \`npm start -- https://example.com --state state\` | The same, and resumes if it is interrupted |
| \`npx silkline shell https://example.com\` | Tries selectors on a page |

\`src/processor.ts\` says what to take from a page. \`src/module.ts\` says how deep to go and where the items are kept.
`;

const TSCONFIG = {
  compilerOptions: {
    target: 'es2023',
    module: 'nodenext',
    types: ['node'],
    strict: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
    isolatedModules: true,
    skipLibCheck: true,
    noEmit: true,
  },
  include: ['src', 'test'],
};

/** The files of a new project, by path. */
export function projectFiles(name: string, silkline: string): Record<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const scripts = {
    start: 'silkline run src/module.ts',
    test: 'node --import silkline/register --test test/processor.test.ts',
    check: 'tsc',
  };
  const devDependencies = { '@types/node': '^20.19.0', typescript: '^7.1.0' };
  return {
    'package.json': json({ name, private: true, type: 'module', scripts, dependencies: { silkline }, devDependencies }),
    'tsconfig.json': json(TSCONFIG),
    '.gitignore': 'node_modules\nstate\nitems.db*\n',
    'README.md': `# ${name}\n\n${README}`,
    'src/processor.ts': PROCESSOR,
    'src/module.ts': MODULE,
    'test/processor.test.ts': TEST,
  };
}
