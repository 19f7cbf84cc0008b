/** Hands out requests, says why there are no more, and offers start URLs to one worker at a time. */
export const POLL = /* lua */ `
local CLAIMED_PAGE_DELAY = 20
local START_URLS_AT_ONCE, SHORT_QUEUE = 200, 10000

local function queuedCount() return countOf('left') - crawl.get('out') end

local function isAtMaxPages()
  return countOf('pages') + crawl.get('out') - crawl.get('revisitsOut') >= limits.maxPages
end

local function hasOrdinaryWork() return queuedCount() > countOf('revisitsLeft') - crawl.get('revisitsOut') end

-- Adds to taken from the front of one host's queue. Returns why no host should be asked next, if none should.
local function takeFrom(name, most, taken, holdsNothing)
  local host, places, keys, gone, stop = touch(name), headsOf(name, most), {}, {}, nil
  for i, place in ipairs(places) do keys[i] = place:sub(-KEY_BYTES) end
  entries.load(keys)
  claims.load(keys)
  for i, key in ipairs(keys) do
    local entry = entries.get(key)
    if not entry then return 'damaged' end
    if host.nextAt > 0 or host.inFlight >= slotsOf(name) then break end
    if isAtMaxPages() or (entry.tier == REVISIT and hasOrdinaryWork()) then stop = 'limit' break end
    local isSuspect = entry.deaths >= DEATHS_TO_BE_SUSPECT
    if isSuspect and not (holdsNothing and #taken == 0) then stop = 'suspect' break end
    gone[i] = places[i]
    if claims.get(key) then
      enqueue(entry, CLAIMED_PAGE_DELAY)
    else
      host.inFlight = host.inFlight + 1
      rest(name, gapOf(name))
      countOut(entry, 1)
      leases.set(key, { worker = worker, host = name, finalKey = false })
      taken[#taken + 1] = key .. (entry.revisit and 'r' or 'o') .. entry.depth .. (entry.hop or entry.data)
      if isSuspect then stop = 'alone' break end
    end
  end
  callWith('ZREM', QUEUE, gone)
  return stop
end

-- Whether the keys still agree with the counters, as they cannot once one has been deleted or evicted.
local function isWhole()
  entries.write()
  marks.write()
  return call('HLEN', REQUESTS) == countOf('left')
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

-- Answers with the state of the queue, a wait, the requests and any start URLs.
local function poll(wanted, holdsNothing)
  local taken, stop = {}, nil
  wakeHosts()
  while #taken < wanted and not stop do
    local name, isOnly = nextHost()
    if not name then break end
    stop = takeFrom(name, isOnly and wanted - #taken or 1, taken, holdsNothing)
  end
  if stop == 'damaged' then return { stop, -1, {}, {} } end

  local kind, offer = call('TYPE', START_URLS).ok, {}
  if kind ~= 'none' and kind ~= 'list' and kind ~= 'set' and kind ~= 'zset' then return { 'bad-key', -1, taken, {} } end
  local hasRoom = not isAtMaxPages()
  if kind ~= 'none' and hasRoom and not crawl.get('feeder') and (#taken < wanted or queuedCount() < SHORT_QUEUE) then
    offer = offerStartUrls(kind)
  end
  if #taken > 0 then return { stop == 'alone' and stop or 'waiting', 0, taken, offer } end

  settleHosts()
  local hasWork, state = queuedCount() > 0 or kind ~= 'none', 'finished'
  if holdsNothing and not isWhole() then state = 'damaged'
  elseif hasWork and hasRoom and stop ~= 'suspect' then state = 'waiting'
  elseif crawl.get('out') > 0 or crawl.get('toDeepen') > 0 then state = 'drained'
  elseif hasWork then state = 'max-pages'
  elseif countOf('sequence') == 0 then state = 'unstarted' end
  return { state, state == 'waiting' and nextWait() or -1, taken, offer }
end
`;
