import { RedisScript } from '../../../storage/redis.js';
import { FORMAT } from '../keys.js';
import { PRELUDE } from './prelude.js';

/** Reads a crawl and changes nothing. ARGV: the most failures, and redirected requests, to list. */
export const INSPECT = new RedisScript(/* lua */ `${PRELUDE}
local failures, redirected = {}, {}
if (tonumber(call('HGET', CRAWL, 'format')) or math.huge) <= ${FORMAT} and ARGV[1] ~= '0' then
  for i, key in ipairs(call('ZRANGE', FAILED, 0, ARGV[1] - 1)) do
    local f = cmsgpack.unpack(call('HGET', FAILURES, key))
    failures[i] = { f.failure, f.code, f.depth, f.failure == '' and f.data or '' }
  end
  for i, member in ipairs(call('ZRANGEBYLEX', REDIRECT_TARGETS, '[listed ', '(listed!', 'LIMIT', 0, ARGV[1])) do
    local r = cmsgpack.unpack(call('HGET', REDIRECTS, member:sub(#'listed ' + 1)))
    redirected[i] = { r.data, r.target }
  end
end
local live = call('ZRANGEBYSCORE', WORKERS, '(' .. now, '+inf', 'WITHSCORES')
return { call('HGETALL', CRAWL), call('HGETALL', COUNTERS), live, failures, redirected }
`);

export const READ_CHECKPOINTS = new RedisScript(/* lua */ `${PRELUDE}return call('HGETALL', CHECKPOINTS)`);

/** The memory settings of the node that holds the keys. INFO works where CONFIG is turned off. */
export const MEMORY_INFO = new RedisScript(/* lua */ `
local info = redis.pcall('INFO', 'memory')
return type(info) == 'string' and info or ''
`);

/**
 * Adds a worker, unless the crawl has changed since the worker decided what to do with it. Starting a run, and
 * deepening or upgrading one, give the crawl a new stamp, which shuts out any worker of before that wakes up.
 */
export const JOIN = new RedisScript(/* lua */ `${PRELUDE}
local worker, leaseTime, seenStamp, seenSequence, action, stamp, options, run = unpack(ARGV)
if call('HEXISTS', REPLIES, worker) == 0 then
  local isAlone = call('ZCOUNT', WORKERS, '(' .. now, '+inf') == 0
  if (call('HGET', CRAWL, 'stamp') or '') ~= seenStamp then return {} end
  local isAsSeen = isAlone and (call('HGET', COUNTERS, 'sequence') or '0') == seenSequence
  if action ~= 'resume' and seenStamp ~= '' and not isAsSeen then return {} end

  if action == 'start' then
    local old = call('HGETALL', CHECKPOINTS)
    for i = 1, #old, 2 do call('HSET', OLD_CHECKPOINTS, old[i], old[i + 1]) end
    for _, key in ipairs(KEYS) do
      if key ~= OLD_CHECKPOINTS and key ~= START_URLS then call('UNLINK', key) end
    end
    call('HSET', CRAWL, 'run', run, 'startedAt', math.floor(now), 'heardAt', now,
      'out', 0, 'revisitsOut', 0, 'resets', 0, 'toDeepen', 0, 'cookieVersion', 0)
  elseif action == 'deepen' then
    local tail = call('LRANGE', CUT_TAIL, 0, -1)
    if #tail > 0 then call('RPUSH', CUT, table.concat(tail, '\\n')) end
    call('HSET', CRAWL, 'toDeepen', call('LLEN', CUT))
    call('DEL', CUT_TAIL)
    call('HDEL', COUNTERS, 'skipped:depth')
  end
  call('HSET', CRAWL, 'format', ${FORMAT}, 'stamp', stamp, 'options', options)
  call('ZADD', WORKERS, now + leaseTime, worker)
  call('HSET', REPLIES, worker, cmsgpack.pack(0))
  -- Paces count only while their workers are there, so these are dead weight.
  if isAlone then call('UNLINK', PACES) end
end
return { call('HGET', CRAWL, 'startedAt'), call('HGETALL', CHECKPOINTS), call('HGETALL', OLD_CHECKPOINTS) }
`);

/** Extends a lease that has not been taken away. ARGV: the worker and the lease's length. */
export const RENEW = /* lua */ `${PRELUDE}
if call('ZADD', WORKERS, 'XX', 'CH', now + ARGV[2], ARGV[1]) == 1 then call('HSET', CRAWL, 'heardAt', now) end
`;
