import { KEY_NAMES } from '../keys.js';

/** Names the keys, and reads Redis's clock in milliseconds. */
export const PRELUDE = /* lua */ `
local call = redis.call
local ${KEY_NAMES.join(', ').toUpperCase()}, START_URLS = unpack(KEYS)
local clock = call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000
`;
