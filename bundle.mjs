import { build } from 'rolldown';

/** The package's exports, its command, and the files that other threads load by their URL. */
const ENTRIES = [
  'index',
  'di',
  'cli/main',
  'cli/site-processor',
  'cli/with-sitemaps',
  'loader/register',
  'loader/hooks',
  'engine/workers/worker',
];

// Node takes longer to find and link some two hundred small modules than to crawl a page, so they are gathered into a few.
await build({
  input: Object.fromEntries(ENTRIES.map((name) => [name, `src/${name}.ts`])),
  platform: 'node',
  external: /^[^./]/,
  optimization: { inlineConst: { mode: 'all' } },
  output: {
    dir: 'dist',
    chunkFileNames: 'parts/[name].js',
    cleanDir: true,
    // The declaration files have the documentation.
    comments: { jsdoc: false },
    // The calls of `require` are for a user's bundler to find.
    polyfillRequire: false,
    minifyInternalExports: false,
    // All that every crawl runs shares one file, since V8 optimises a call to an import less well.
    codeSplitting: { groups: [{ name: 'spider', test: /src[\\/]spider\.ts$/ }] },
  },
});
