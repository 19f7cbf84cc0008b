import { register } from 'node:module';
import { hookRequire } from './require-hooks.js';

// Importing this lets the thread load the user's TypeScript: `node --import ./dist/loader/register.js x.ts`.

process.setSourceMapsEnabled(true);
register('./hooks.js', import.meta.url);
hookRequire();
