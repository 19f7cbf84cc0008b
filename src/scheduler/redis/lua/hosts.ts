import { MAX_LOAD } from '../../frontier/host-queues.js';

/**
 * What host-queues.ts is in memory. QUEUE holds `<host> <rank><key>` and READY holds `<rank><host>`, all with score 0,
 * so that both sort by their bytes.
 */
export const HOSTS = /* lua */ `
local PUT_BACK, ORDINARY, REVISIT = 0, 1, 2
local RANK_BYTES, KEY_BYTES = 15, 24
local arrivals, touched = {}, {}
-- Hosts of which this worker has its share, while it is looking for others.
local setAside = {}

-- A double's bits sort as it does once the sign is flipped, and all the rest too if it is negative.
local function rankOf(entry)
  local score = entry.revisit and entry.tier ~= ORDINARY and entry.depth
    or entry.depth * rule.depthPriority - entry.priority
  local high, low = struct.unpack('>I4I4', struct.pack('>d', score))
  if score < 0 then high, low = 0xffffffff - high, 0xffffffff - low else high = high % 0x80000000 + 0x80000000 end
  return struct.pack('>BI4I4I6', entry.tier, high, low, 2 ^ 47 + entry.sequence)
end

local function placeOf(entry) return entry.host .. ' ' .. rankOf(entry) .. entry.key end

local function writeArrivals()
  callWith('ZADD', QUEUE, arrivals)
  arrivals = {}
end

local function headsOf(name, most)
  return call('ZRANGEBYLEX', QUEUE, '[' .. name .. ' ', '(' .. name .. '!', 'LIMIT', '0', most)
end

-- A host that is about to change. It is filed again by settleHosts.
local function touch(name)
  local host = touched[name] or hosts.get(name) or { inFlight = 0, nextAt = 0, owedUntil = 0 }
  touched[name] = host
  return host
end

-- Adds to one of a host's tables of counts, openLevels or flightsOf, which is absent when it is empty.
local function addTo(host, field, name, amount)
  local counts = host[field] or {}
  local sum = (counts[name] or 0) + amount
  counts[name] = sum > 0 and sum or nil
  host[field] = next(counts) and counts
end

-- holder is a lease or a delayed entry.
local function openLevel(holder, name, depth)
  holder.openLevel = depth
  addTo(touch(name), 'openLevels', tostring(depth), 1)
end

local function closeLevel(holder, name)
  if holder.openLevel then addTo(touch(name), 'openLevels', tostring(holder.openLevel), -1) end
  holder.openLevel = false
end

local function isHeldBack(host, key)
  local entry = host.openLevels and entries.get(key)
  if not entry or entry.tier ~= ORDINARY then return false end
  for level in pairs(host.openLevels) do
    if tonumber(level) <= entry.depth - 2 then return true end
  end
end

local function enqueue(entry, delay)
  if delay and delay > 0 then return call('ZADD', DELAYED, now + delay, entry.key) end
  local n = #arrivals
  arrivals[n + 1], arrivals[n + 2] = '0', placeOf(entry)
  touch(entry.host)
end

-- False if the entry is not in its host's queue, since it is delayed.
local function dequeue(entry)
  writeArrivals()
  touch(entry.host)
  return call('ZREM', QUEUE, placeOf(entry)) == 1
end

local isPresent = setmetatable({}, { __index = function(known, id)
  known[id] = call('ZSCORE', WORKERS, id) ~= false
  return known[id]
end })

-- A host's gap and its slots. Each worker has its own pace for it, and the strictest holds while its worker is there.
local function paceOf(name)
  local gap, slots, asked = limits.sleepTime, limits.hostConcurrency, paces.get(name)
  if not asked then return gap, slots end
  for id, pace in pairs(asked) do
    if isPresent[id] then gap, slots = math.max(gap, pace.gap), math.min(slots, pace.concurrency) end
  end
  return gap, slots
end

local ownShare

-- False for a lone worker. The threads that do not divide evenly go to the first workers by name.
local function shareOfThreads()
  local ids, place = call('ZRANGE', WORKERS, 0, -1), 0
  for _, id in ipairs(ids) do
    if id < worker then place = place + 1 end
  end
  return #ids > 1 and math.max(1, math.ceil((limits.threads - place) / #ids))
end

-- A host's slots for all workers, and for this one. With no host concurrency set, they have one worker's threads
-- between them, in equal shares. A lone worker is bound by its threads as it is, and may lease beyond them.
local function slotsOf(name)
  local _, slots = paceOf(name)
  if ownShare == nil then ownShare = limits.hostConcurrency == math.huge and shareOfThreads() end
  if not ownShare then return slots, slots end
  return math.min(slots, limits.threads), ownShare
end

local function setPace(name, gap, concurrency)
  local asked = paces.get(name) or {}
  for id in pairs(asked) do
    if not isPresent[id] then asked[id] = nil end
  end
  asked[worker] = (gap > 0 or concurrency < math.huge) and { gap = gap, concurrency = concurrency } or nil
  paces.set(name, next(asked) ~= nil and asked)
  touch(name)
end

-- owedUntil is what nextAt would be if the requests in flight were never sent.
local function owe(name, pause)
  local host = touch(name)
  if pause <= 0 then return end
  host.owedUntil, host.nextAt = math.max(host.owedUntil, now + pause), math.max(host.nextAt, now + pause)
end

local function releaseSlot(lease, sentAgo)
  local name = lease.host
  local host = touch(name)
  addTo(host, 'flightsOf', lease.worker, -1)
  host.inFlight = host.inFlight - 1
  if not sentAgo then
    host.owedUntil = host.nextAt
  elseif sentAgo < math.huge then
    owe(name, paceOf(name) - math.max(0, sentAgo))
  elseif host.inFlight == 0 and host.nextAt > host.owedUntil then
    host.nextAt = host.owedUntil
    call('ZREM', RESTING, name)
  end
end

-- Of hosts of equal priority, the less busy goes first. Its load is added to the sequence's top byte, 0x7f or 0x80.
local function withLoad(rank, inFlight)
  if inFlight <= 0 or limits.threads == 1 or limits.threads == math.huge then return rank end
  return rank:sub(1, 9) .. string.char(rank:byte(10) + 2 * math.min(inFlight, ${MAX_LOAD})) .. rank:sub(11)
end

-- Files each host that has changed: as resting, as ready, as busy or held back, or as gone.
local function settleHosts()
  writeArrivals()
  for name, host in pairs(touched) do
    local filed
    if host.nextAt > 0 then
      call('ZADD', RESTING, host.nextAt, name)
    elseif host.inFlight < slotsOf(name) and not setAside[name] then
      local head = headsOf(name, '1')[1]
      if head and not isHeldBack(host, head:sub(-KEY_BYTES)) then
        filed = withLoad(head:sub(#name + 2, #name + 1 + RANK_BYTES), host.inFlight) .. name
      end
    end
    if filed ~= host.filed then
      if host.filed then call('ZREM', READY, host.filed) end
      if filed then call('ZADD', READY, '0', filed) end
      host.filed = filed
    end
    hosts.set(name, (filed or host.nextAt > 0 or host.inFlight > 0 or host.openLevels) and host or false)
  end
  touched = {}
end

local function popDue(key)
  local due = call('ZRANGEBYSCORE', key, '-inf', now, 'LIMIT', '0', '1000')
  callWith('ZREM', key, due)
  return due
end

local function wakeHosts()
  for _, key in ipairs(popDue(DELAYED)) do
    local entry = entries.get(key)
    if entry.openLevel then entries.set(key, entry) end
    closeLevel(entry, entry.host)
    enqueue(entry)
  end
  for _, name in ipairs(popDue(RESTING)) do
    local host = touch(name)
    host.nextAt, host.owedUntil = 0, 0
  end
end

-- The ready host with the best request, and whether it is the only one. One that holds half of the threads yields.
local function nextHost()
  settleHosts()
  local top = call('ZRANGE', READY, '0', '1')
  local best = top[1] and top[1]:sub(RANK_BYTES + 1)
  if not top[2] then return best, true end
  local other, inFlight = top[2]:sub(RANK_BYTES + 1), hosts.get(best).inFlight
  local yields = inFlight * 2 >= limits.threads and hosts.get(other).inFlight < inFlight and top[2]:byte() ~= REVISIT
  return yields and other or best, false
end

-- Milliseconds until a host or a delayed request has sat out its time; -1 if none is waiting.
local function nextWait()
  local at = math.huge
  for _, key in ipairs({ RESTING, DELAYED }) do
    at = math.min(at, tonumber(call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]) or at)
  end
  return at == math.huge and -1 or math.ceil(math.max(0, at - now))
end
`;
