import { KEY_NAMES } from '../keys.js';

/** Names the keys, and reads Redis's clock in milliseconds. */
export const PRELUDE = /* lua */ `
-- Lua finds a local much faster than a global.
local call, tonumber, unpack, math, struct = redis.call, tonumber, unpack, math, struct
local ${KEY_NAMES.join(', ').toUpperCase()}, START_URLS = unpack(KEYS)
local clock = call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000
`;
