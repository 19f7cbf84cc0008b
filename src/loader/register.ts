import Module from 'node:module';
import { ownFile } from '../base/own-package.js';
import * as hooks from './hooks.js';
import { hookRequire } from './require-hooks.js';

// Importing this lets the thread load the user's TypeScript: `node --import silkline/register x.ts`.

process.setSourceMapsEnabled(true);
// Node 20 has only `register`. Under it, later releases of Node 22 can no longer `require` an ES module.
const { registerHooks } = Module as { registerHooks?: (synchronous: typeof hooks) => void };
if (registerHooks) registerHooks(hooks);
else Module.register(ownFile('dist/loader/hooks.js'));
hookRequire();
