export { Database, type DatabaseOptions } from './database.js';
export { DatabaseError, type SqlRow } from './driver.js';
export type { Transaction } from './session.js';
