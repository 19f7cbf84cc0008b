/** What frontier.ts and pending-requests.ts are in memory: how a page is seen, lowered, delivered once, revisited or failed. */
export const FRONTIER = /* lua */ `
-- resetDuplicateCheck drops every mark at once, so a pending request's is made again when it is needed.
local function markOf(key)
  local mark = marks.get(key)
  local entry = not mark and crawl.get('resets') > 0 and entries.get(key)
  if not entry then return mark end
  mark = { depth = entry.depth, pending = true }
  marks.set(key, mark)
  return mark
end

local function countFailure(code, amount)
  count('failed', amount)
  count('failed:' .. code, amount)
end

local function countLeft(entry, amount)
  count('left', amount)
  if entry.revisit then count('revisitsLeft', amount) end
end

local function countOut(entry, amount)
  crawl.add('out', amount)
  if entry.revisit then crawl.add('revisitsOut', amount) end
end

-- Queues a request that is not pending, at the depth in its mark. request has a priority, a host and data.
local function queue(key, mark, request, revisit, tier)
  if mark.failed then
    if not mark.delivered then revisit = false end
    countFailure(failures.get(key).code, -1)
    failures.set(key, false)
    call('ZREM', FAILED, key)
  end
  mark.failed, mark.pending = false, true
  marks.set(key, mark)
  local entry = {
    key = key, tier = tier or (revisit and REVISIT or ORDINARY), sequence = count('sequence') * rule.direction,
    depth = mark.depth, priority = request.priority, revisit = revisit, deaths = 0,
    host = request.firstHost or request.host, data = request.data, hop = false, firstHost = false,
  }
  countLeft(entry, 1)
  entries.set(key, entry)
  enqueue(entry)
end

-- A request that is out learns of its lesser depth when it comes back.
local function lower(key, mark, depth)
  if mark.delivered then
    count('depth:' .. mark.depth, -1)
    count('depth:' .. depth)
  end
  if mark.pending and not leases.get(key) then
    local entry = entries.get(key)
    local wasQueued = dequeue(entry)
    entry.depth = depth
    entries.set(key, entry)
    if wasQueued then enqueue(entry) end
  end
  mark.depth = depth
  marks.set(key, mark)
end

-- False for a duplicate.
local function accept(key, depth, request)
  local mark = markOf(key)
  if not mark then
    count('total')
    queue(key, { depth = depth }, request, false)
  elseif depth < mark.depth and rule.hasLimit then
    lower(key, mark, depth)
    if mark.followed and not mark.pending then queue(key, mark, request, true) end
  else
    if depth < mark.depth and mark.pending and not leases.get(key) then lower(key, mark, depth) end
    return false
  end
  return true
end

-- As in identity-claims.ts. CLAIMS holds the page's key and then the request's, under the identity's.
local function releaseIdentity(entry)
  local identity = entry.identity
  if not identity then return end
  entry.identity = false
  entries.set(entry.key, entry)
  if (claims.get(identity) or ''):sub(KEY_BYTES + 1) == entry.key then claims.set(identity, false) end
end

local function takeIdentity(entry, page, identity)
  local held = claims.get(identity)
  if marks.get(identity) or (held and held:sub(1, KEY_BYTES) ~= page) then return false end
  releaseIdentity(entry)
  entry.identity = identity
  entries.set(entry.key, entry)
  claims.set(identity, page .. entry.key)
  return true
end

-- identity is empty for a page that has none.
local function claim(key, lease, finalKey, identity)
  lease.finalKey, lease.claimedAt = finalKey, now
  leases.set(key, lease)
  local mark = markOf(finalKey)
  if (mark and mark.delivered) or claims.get(finalKey) then return false end
  lease.isCopy = identity ~= '' and not takeIdentity(entries.get(key), finalKey, identity)
  if lease.isCopy then return false end
  claims.set(finalKey, key)
  return true
end

-- Gives back all that a request holds while it is out: its host's slot and level, its claim and its share of maxPages.
local function endLease(key, lease, keepsRedirect)
  if lease.isRedirected and not keepsRedirect then dropRedirect(key) end
  if lease.host then releaseSlot(lease) end
  closeLevel(lease, lease.openHost)
  if lease.finalKey and claims.get(lease.finalKey) == key then claims.set(lease.finalKey, false) end
  leases.set(key, false)
  local entry = entries.get(key)
  countOut(entry, -1)
  return entry
end

local function putBack(entry, delay)
  entry.tier, entry.depth = PUT_BACK, markOf(entry.key).depth
  entries.set(entry.key, entry)
  enqueue(entry, delay)
end

local function remove(entry, mark)
  releaseIdentity(entry)
  closeLevel(entry, entry.host)
  countLeft(entry, -1)
  entries.set(entry.key, false)
  mark.pending = false
  marks.set(entry.key, mark)
end

-- failure is JSON, or empty for a request that its workers did not live to report.
local function fail(entry, mark, code, failure)
  mark.failed = true
  countFailure(code, 1)
  failures.set(entry.key, {
    code = code, failure = failure, priority = entry.priority, host = entry.firstHost or entry.host,
    data = entry.data, revisit = entry.revisit, depth = entry.depth,
  })
  call('ZADD', FAILED, count('sequence'), entry.key)
end

-- A redirect has fetched this page and followed its links from depth, so no request as deep or deeper need do so.
local function reachByRedirect(key, depth, delivers)
  local mark = markOf(key)
  if not mark then return marks.set(key, { depth = depth, followed = true }) end
  if rule.hasLimit and mark.depth < depth then return end
  if depth < mark.depth and (rule.hasLimit or not mark.delivered) then lower(key, mark, depth) end
  mark.followed = true
  marks.set(key, mark)
  local entry = mark.pending and not leases.get(key) and entries.get(key)
  if not entry or entry.revisit or not (delivers or mark.delivered) then return end
  if not dequeue(entry) then call('ZREM', DELAYED, key) end
  remove(entry, mark)
  count('skipped:duplicate')
end

local function deliver(key)
  local mark = markOf(key)
  mark.delivered = true
  marks.set(key, mark)
  count('pages')
  count('depth:' .. mark.depth)
end

local cutNow = {}

-- links is 'none' if they were not pushed, 'cut' if one was beyond the limit, and otherwise 'all'.
local function acknowledge(key, lease, result, links, reason, failure)
  local entry, mark, finalKey = endLease(key, lease, result ~= 'failed'), markOf(key), lease.finalKey or key
  if result == 'delivered' and entry.identity then marks.set(entry.identity, { depth = 0, delivered = true }) end
  remove(entry, mark)
  if links ~= 'none' then
    if links == 'cut' and not mark.cut then cutNow[#cutNow + 1] = entry.data end
    mark.followed, mark.cut = true, links == 'cut'
  end

  local redirect, counted = lease.isRedirected and redirects.get(key), nil
  if result == 'failed' then fail(entry, mark, reason, failure)
  elseif result == 'skipped' then counted = 'skipped:' .. reason
  elseif entry.revisit then counted = 'revisits'
  elseif result == 'followed' then
    counted = 'skipped:' .. (lease.isCopy and 'copy' or redirect and redirect.isListed and 'redirected' or 'duplicate')
  end
  if counted then count(counted) end
  if redirect then
    redirect.counted = counted
    redirects.set(key, redirect)
  end

  if finalKey ~= key and result ~= 'failed' then reachByRedirect(finalKey, entry.depth, result == 'delivered') end
  if result == 'delivered' then deliver(finalKey) end
  if rule.hasLimit and mark.followed and mark.depth < entry.depth then queue(key, mark, entry, true) end
end

-- Queues the ended requests of a range of REDIRECT_TARGETS again. Returns how many, and the last member that it read.
local function requeueRedirected(from, to, most)
  local members, queued = call('ZRANGEBYLEX', REDIRECT_TARGETS, from, to, 'LIMIT', 0, most), 0
  for _, member in ipairs(members) do
    local key = member:sub(-KEY_BYTES)
    local mark, redirect = markOf(key), redirects.get(key)
    if not mark.pending then
      dropRedirect(key)
      if redirect.counted then count(redirect.counted, -1) end
      queue(key, mark, redirect, redirect.revisit, PUT_BACK)
      queued = queued + 1
    end
  end
  return { queued, members[#members] }
end

local function forget()
  marks.clear()
  failures.clear()
  redirects.clear()
  counters.set('redirected', 0)
  call('UNLINK', FAILED, CUT, CUT_TAIL, REDIRECT_TARGETS)
  counters.write()
  for _, name in ipairs(call('HKEYS', COUNTERS)) do
    if name:find('^failed') then counters.set(name, 0) end
  end
  counters.set('total', countOf('left'))
  crawl.add('resets')
  crawl.set('toDeepen', 0)
end
`;
