// `npm run demo`: serves the bundled site at the address that the manual uses, until Ctrl-C.
import { startDemoSite } from './demo-site.js';

const site = await startDemoSite(7455);
console.log(`The demo shop is at ${site.url}/ until you press Ctrl-C.`);
