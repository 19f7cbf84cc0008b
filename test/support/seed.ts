import { randomInt } from 'node:crypto';

const asked = process.env.SILKLINE_TEST_SEED;

/** The seed of every property test: 1, or what SILKLINE_TEST_SEED asks for, which is a number or `random`. */
export const SEED = asked === 'random' ? randomInt(1, 2 ** 31 - 1) : Number(asked ?? 1);

if (!Number.isInteger(SEED) || SEED < 1) throw new Error('SILKLINE_TEST_SEED must be a positive number, or "random"');
if (asked) console.log(`Property tests use SILKLINE_TEST_SEED=${SEED}`);
