import { RedisScript } from '../../../storage/redis.js';
import { LONGEST_HOLD_FOR_RETRY } from '../../depth.js';
import { FRONTIER } from './frontier.js';
import { HOSTS } from './hosts.js';
import { POLL } from './poll.js';
import { PRELUDE } from './prelude.js';
import { REDIRECTS } from './redirects.js';
import { TABLES } from './tables.js';
import { WORKERS } from './workers.js';

const HEADER = /* lua */ `
local stamp, worker, serial, leaseTime = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local limits = {
  threads = tonumber(ARGV[5]), sleepTime = tonumber(ARGV[6]), hostConcurrency = tonumber(ARGV[7]),
  maxPages = tonumber(ARGV[8]),
}
local cookiesSeen, mayPoll, roomAhead = tonumber(ARGV[9]), ARGV[10] == '1', tonumber(ARGV[11])
local reportsLinks, args = ARGV[12] == '1', cjson.decode(ARGV[13])

crawl.load({ 'stamp', 'options', 'resets', 'out', 'revisitsOut', 'heardAt', 'cookieVersion', 'feeder' })
if crawl.get('stamp') ~= stamp then return { crawl.get('stamp') and 'replaced' or 'gone' } end
local options = cjson.decode(crawl.get('options'))
local rule = {
  hasLimit = options.levelLimit ~= cjson.null, depthPriority = options.depthPriority,
  direction = options.order == 'lifo' and -1 or 1,
  isBreadthFirst = options.depthPriority > 0 or (options.depthPriority == 0 and options.order == 'fifo'),
}
local opensLevels = reportsLinks and rule.isBreadthFirst
`;

/** Each operation is its number of arguments and a function, whose result, if it has one, joins the answers. */
const OPERATIONS = /* lua */ `
local CUT_PAGES_TO_PACK = 300
local answers, polls, cookiesSet, isStale, hasLeft = {}, {}, {}, false, false

local function ownLease(key)
  local lease = leases.get(key)
  return lease and lease.worker == worker and lease
end

local function requestOf(priority, host, data) return { priority = tonumber(priority), host = host, data = data } end

local function cutTail(size)
  local text = table.concat(call('LRANGE', CUT_TAIL, 0, size - 1), '\\n')
  return text, redis.sha1hex(text)
end

local operations = {
  push = { 5, function(key, depth, ...)
    if not accept(key, tonumber(depth), requestOf(...)) then count('duplicates') end
  end },
  pushAgain = { 5, function(key, depth, ...) accept(key, tonumber(depth), requestOf(...)) end },
  count = { 2, function(name, amount) count(name, tonumber(amount)) end },
  poll = { 2, function(wanted, holdsNothing)
    polls[#answers + 1] = { tonumber(wanted), holdsNothing == '1' }
    return { 'drained', 0, {}, {} }
  end },
  release = { 2, function(key, sentAgo)
    local lease = ownLease(key)
    if not (lease and lease.host) then return end
    releaseSlot(lease, tonumber(sentAgo))
    lease.host = false
    leases.set(key, lease)
  end },
  linksPushed = { 1, function(key)
    local lease = ownLease(key)
    if not (lease and lease.openLevel) then return end
    closeLevel(lease, lease.openHost)
    leases.set(key, lease)
  end },
  visited = { 1, function(key)
    local lease = ownLease(key)
    if not lease then return end
    lease.isVisited = true
    leases.set(key, lease)
  end },
  noteRedirect = { 3, function(key, target, isGate)
    local lease = ownLease(key)
    return lease and noteRedirect(key, lease, target, isGate == '1') or 0
  end },
  requeueRedirected = { 3, requeueRedirected },
  pace = { 3, function(host, gap, concurrency) setPace(host, tonumber(gap), tonumber(concurrency)) end },
  pause = { 2, function(host, pause) owe(host, tonumber(pause)) end },
  putBack = { 5, function(key, delay, priority, host, hop)
    local lease = ownLease(key)
    if not lease then return end
    local entry = endLease(key, lease)
    if host ~= entry.host then entry.firstHost = entry.firstHost or entry.host end
    entry.priority, entry.host, entry.hop = tonumber(priority), host, hop
    entry.polledAt, delay = entry.polledAt or lease.polledAt, tonumber(delay)
    putBack(entry, delay)
    if opensLevels and delay > 0 and now + delay - entry.polledAt <= ${LONGEST_HOLD_FOR_RETRY} then
      openLevel(entry, host, entry.depth)
    end
  end },
  claim = { 3, function(key, ...)
    local lease = ownLease(key)
    return lease and claim(key, lease, ...) and 1 or 0
  end },

  -- A commit: its counts and checkpoints are stored only if its acknowledgements were.
  begin = { 0, function() isStale = false end },
  ack = { 5, function(key, ...)
    local lease = ownLease(key)
    if lease then acknowledge(key, lease, ...) else isStale = true end
  end },
  commitCount = { 2, function(name, amount) if not isStale then count(name, tonumber(amount)) end end },
  checkpoint = { 2, function(name, json) if not isStale then call('HSET', CHECKPOINTS, name, json) end end },

  cookie = { 2, function(identity, json)
    call('ZADD', COOKIE_LOG, crawl.add('cookieVersion'), identity)
    if json == '' then call('HDEL', COOKIES, identity) else call('HSET', COOKIES, identity, json) end
    cookiesSet[identity] = true
  end },
  fed = { 1, function(refused)
    if crawl.get('feeder') ~= worker then return end
    removeStartUrls()
    if refused ~= '0' then count('skipped:bad-start-url', tonumber(refused)) end
  end },

  -- Lua cannot compress, so a worker reads the newest cut pages and sends them back packed.
  readCutTail = { 0, function()
    callWith('RPUSH', CUT_TAIL, cutNow)
    cutNow = {}
    local size = call('LLEN', CUT_TAIL)
    return size >= CUT_PAGES_TO_PACK and { size, cutTail(size) } or {}
  end },
  packCutTail = { 3, function(size, sha, packed)
    if select(2, cutTail(size)) ~= sha then return end
    call('LTRIM', CUT_TAIL, size, -1)
    call('RPUSH', CUT, packed)
  end },
  readCut = { 0, function()
    local chunk = crawl.get('toDeepen') > 0 and call('LINDEX', CUT, 0)
    return chunk and { chunk, redis.sha1hex(chunk) } or {}
  end },
  deepen = { 4, function(key, ...)
    local mark = marks.get(key)
    if not (mark and mark.cut) then return end
    mark.cut = false
    marks.set(key, mark)
    if not mark.pending then queue(key, mark, requestOf(...), true, rule.isBreadthFirst and ORDINARY) end
  end },
  deepened = { 1, function(sha)
    if crawl.get('toDeepen') == 0 or redis.sha1hex(call('LINDEX', CUT, 0)) ~= sha then return end
    call('LPOP', CUT)
    crawl.add('toDeepen', -1)
  end },

  retry = { 2, function(upTo, most)
    local keys = call('ZRANGEBYSCORE', FAILED, '-inf', upTo, 'LIMIT', 0, most)
    for _, key in ipairs(keys) do
      local failure = failures.get(key)
      queue(key, markOf(key), failure, failure.revisit)
    end
    return #keys
  end },
  -- After a reset, a page that is not marked as delivered may have been all the same.
  orphans = { 0, function()
    local undelivered = {}
    for _, page in ipairs(crawl.get('resets') == 0 and call('SMEMBERS', ORPHANS) or {}) do
      if not (marks.get(page) or {}).delivered then undelivered[#undelivered + 1] = page end
    end
    return undelivered
  end },
  forget = { 0, forget },
  leave = { 0, function() hasLeft = true end },
}
`;

const MAIN = /* lua */ `
-- A worker numbers its calls. The same number again is a resend, whose reply was lost. A gap means that a failover
-- has lost writes; an unknown worker has outlived its lease. Either way, what it holds must be done again.
local last = call('HGET', REPLIES, worker)
local lastSerial, lastReply
if last then lastSerial, lastReply = unpacked(last) end
if last and serial <= lastSerial then return lastReply end
local isLost = lastSerial ~= serial - 1

-- The first write is one that a full Redis refuses, so that it refuses the whole script.
call('ZADD', WORKERS, now + leaseTime, worker)
if isLost then
  dismiss(worker, false)
  call('ZADD', WORKERS, now + leaseTime, worker)
  cookiesSeen = 0
end
if serial > 1 then forgiveOutage() end
crawl.set('heardAt', now)
counters.load({ 'left', 'revisitsLeft', 'pages', 'total', 'sequence', 'duplicates' })
dismissTheDead()

-- What the common operations will read is fetched with one command a hash.
local starts, keysOf, at = {}, { push = {}, claim = {}, ack = {}, linksPushed = {} }, 1
while args[at] do
  local keys = keysOf[args[at]]
  if keys then keys[#keys + 1] = args[at + 1] end
  starts[#starts + 1] = at
  at = at + operations[args[at]][1] + 1
end
marks.load(keysOf.push)
entries.load(keysOf.ack)
leases.load(keysOf.linksPushed)
for _, hash in ipairs({ leases, marks, claims }) do
  hash.load(keysOf.claim)
  hash.load(keysOf.ack)
end

for _, start in ipairs(starts) do
  local operation = operations[args[start]]
  answers[#answers + 1] = operation[2](unpack(args, start + 1, start + operation[1]))
end
-- Polls go last, to see everything that came with them.
local ahead = {}
if mayPoll and not isLost then
  for index, arguments in pairs(polls) do answers[index] = poll(unpack(arguments)) end
  -- A claim is the last that a thread needs of Redis for its page, so it may as well bring back the next.
  ahead = takeAhead(math.min(#keysOf.claim, roomAhead))
end

local cookies = {}
if crawl.get('cookieVersion') > cookiesSeen then
  for _, identity in ipairs(call('ZRANGEBYSCORE', COOKIE_LOG, cookiesSeen + 1, '+inf')) do
    if not cookiesSet[identity] then cookies[#cookies + 1] = { identity, call('HGET', COOKIES, identity) or '' } end
  end
end

local reply = { isLost and 'lost' or 'ok', answers, ahead, crawl.get('resets'), crawl.get('cookieVersion'), cookies }
if hasLeft then dismiss(worker, false) else call('HSET', REPLIES, worker, pack(serial, reply)) end
callWith('RPUSH', CUT_TAIL, cutNow)
settleHosts()
writeTables()
return reply
`;

/** Everything that a worker has done since its last call, as one atomic step. See `Channel` for the arguments. */
export const WORK = new RedisScript(
  [PRELUDE, TABLES, HEADER, HOSTS, REDIRECTS, FRONTIER, WORKERS, POLL, OPERATIONS, MAIN].join(''),
);
