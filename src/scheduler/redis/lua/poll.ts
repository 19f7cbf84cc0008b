import { CLAIMED_PAGE_DELAY, LONGEST_CLAIM_WAIT } from '../../frontier/frontier.js';

/** Hands out requests, says why there are no more, and offers start URLs to one worker at a time. */
export const POLL = /* lua */ `
local CLAIMED_PAGE_DELAY, LONGEST_CLAIM_WAIT = ${CLAIMED_PAGE_DELAY}, ${LONGEST_CLAIM_WAIT}
local START_URLS_AT_ONCE, SHORT_QUEUE = 200, 10000

local function queuedCount() return countOf('left') - crawl.get('out') end

local function isAtMaxPages()
  return limits.maxPages < math.huge and countOf('pages') + crawl.get('out') - crawl.get('revisitsOut') >= limits.maxPages
end

local function hasOrdinaryWork() return queuedCount() > countOf('revisitsLeft') - crawl.get('revisitsOut') end

-- Adds to taken from the front of one host's queue. Returns why no host should be asked next, if none should.
local function takeFrom(name, most, taken, mode)
  local gap, slots = paceOf(name)
  if mode == 'ahead' and (gap > 0 or slots < math.huge) then return 'paced' end
  local host, keys, gone, stop = touch(name), {}, {}, nil
  local allSlots, share = slotsOf(name)
  share = share - (host.flightsOf and host.flightsOf[worker] or 0)
  setAside[name] = share <= 0 or nil
  most = math.ceil(math.min(allSlots - host.inFlight, share, gap > 0 and 1 or most, most))
  local places = most > 0 and headsOf(name, most) or {}
  for i, place in ipairs(places) do keys[i] = place:sub(-KEY_BYTES) end
  entries.load(keys)
  claims.load(keys)
  for i, key in ipairs(keys) do
    local entry = entries.get(key)
    if not entry then return 'damaged' end
    if isAtMaxPages() or (entry.tier == REVISIT and (mode == 'ahead' or hasOrdinaryWork())) then
      stop = 'limit'
      break
    end
    if isHeldBack(host, key) then break end
    local isSuspect = entry.deaths >= DEATHS_TO_BE_SUSPECT
    if isSuspect and not (mode == 'first' and #taken == 0) then stop = 'suspect' break end
    gone[i] = places[i]
    local claimant = claims.get(key) and leases.get(claims.get(key))
    if claimant and now - claimant.claimedAt <= LONGEST_CLAIM_WAIT then
      enqueue(entry, CLAIMED_PAGE_DELAY)
    else
      host.inFlight = host.inFlight + 1
      if gap > 0 then host.nextAt = now + gap end
      countOut(entry, 1)
      addTo(host, 'flightsOf', worker, 1)
      local lease = { worker = worker, host = name, finalKey = false, polledAt = math.floor(now), openHost = name }
      if opensLevels then openLevel(lease, name, entry.depth) end
      leases.set(key, lease)
      taken[#taken + 1] = key .. (entry.revisit and 'r' or 'o') .. entry.depth .. (entry.hop or entry.data)
      if isSuspect then stop = 'alone' break end
    end
  end
  callWith('ZREM', QUEUE, gone)
  return stop
end

-- mode is 'first' for a worker that holds nothing, 'ahead' for requests that may not be sent at once, or 'more'.
local function take(wanted, mode)
  local taken, stop = {}, nil
  wakeHosts()
  while #taken < wanted and not stop do
    local name, isOnly = nextHost()
    if not name then break end
    stop = takeFrom(name, isOnly and wanted - #taken or 1, taken, mode)
  end
  for name in pairs(setAside) do touch(name) end
  setAside = {}
  return taken, stop
end

-- Whether the keys still agree with the counters, as they cannot once one has been deleted or evicted.
local function isWhole()
  writeTables()
  return call('HLEN', REQUESTS) == countOf('left') and call('HLEN', LEASES) == crawl.get('out')
    and call('ZCARD', QUEUE) + call('ZCARD', DELAYED) == queuedCount()
    and (crawl.get('resets') > 0 or (countOf('total') > 0) == (call('EXISTS', MARKS) == 1))
end

-- The entries stay where they are until the worker has pushed them, so a crash loses none.
local function offerStartUrls(kind)
  local offer
  if kind == 'list' then offer = call('LRANGE', START_URLS, 0, START_URLS_AT_ONCE - 1)
  elseif kind == 'set' then offer = call('SRANDMEMBER', START_URLS, START_URLS_AT_ONCE)
  else offer = call('ZREVRANGE', START_URLS, 0, START_URLS_AT_ONCE - 1) end
  crawl.set('feeder', worker)
  call('SET', FEEDING, pack(kind, offer))
  return offer
end

local function removeStartUrls()
  local kind, offer = unpacked(call('GET', FEEDING))
  if kind == call('TYPE', START_URLS).ok then
    if kind == 'list' then
      for _, text in ipairs(offer) do call('LREM', START_URLS, 1, text) end
    else
      callWith(kind == 'set' and 'SREM' or 'ZREM', START_URLS, offer)
    end
  end
  crawl.set('feeder', false)
  call('DEL', FEEDING)
end

-- Leases for threads that are about to be free. Start URLs are left to a poll, so one must come if any wait.
local function takeAhead(wanted)
  return wanted > 0 and call('EXISTS', START_URLS) == 0 and take(wanted, 'ahead') or {}
end

-- Answers with the state of the queue, a wait, the requests and any start URLs.
local function poll(wanted, holdsNothing)
  local taken, stop = take(wanted, holdsNothing and 'first' or 'more')
  if stop == 'damaged' then return { stop, -1, {}, {} } end

  local kind, offer = call('TYPE', START_URLS).ok, {}
  if kind ~= 'none' and kind ~= 'list' and kind ~= 'set' and kind ~= 'zset' then return { 'bad-key', -1, taken, {} } end
  local hasRoom = not isAtMaxPages()
  if kind ~= 'none' and hasRoom and not crawl.get('feeder') and (#taken < wanted or queuedCount() < SHORT_QUEUE) then
    offer = offerStartUrls(kind)
  end
  if #taken > 0 then return { stop == 'alone' and stop or 'waiting', 0, taken, offer } end

  settleHosts()
  local hasWork, isQuiet, state = queuedCount() > 0 or kind ~= 'none', crawl.get('out') == 0, 'finished'
  if (holdsNothing or isQuiet) and not isWhole() then state = 'damaged'
  elseif crawl.get('toDeepen') > 0 then state = 'deepening'
  elseif stop == 'suspect' then state = 'drained'
  elseif hasWork and hasRoom then state = 'waiting'
  elseif not isQuiet then state = 'drained'
  elseif hasWork then state = 'max-pages'
  elseif countOf('sequence') == 0 then state = 'unstarted' end
  local wait = state == 'waiting' and nextWait() or -1
  -- Requests are queued, and neither time nor an acknowledgement can bring one on.
  if state == 'waiting' and wait < 0 and isQuiet and kind == 'none' then state = 'damaged' end
  return { state, wait, taken, offer }
end
`;
