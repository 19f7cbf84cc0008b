/** The hashes, each read at most once a field and written with one command when the script ends. */
export const TABLES = /* lua */ `
-- unpack() takes only so many values.
local AT_ONCE = 2000
local function callWith(command, key, args)
  for from = 1, #args, AT_ONCE do call(command, key, unpack(args, from, math.min(from + AT_ONCE - 1, #args))) end
end

local function same(value) return value end

-- get gives false for a field that is absent, and set takes false to delete one.
local function hashTable(key, decode, encode, fieldOf)
  local values, changed = {}, {}
  fieldOf = fieldOf or same
  local function get(name)
    local value = values[name]
    if value == nil then
      value = call('HGET', key, fieldOf(name))
      value = value and decode(value, name)
      values[name] = value
    end
    return value
  end
  return {
    get = get,
    add = function(name, amount)
      local sum = (values[name] or get(name) or 0) + (amount or 1)
      values[name], changed[name] = sum, true
      return sum
    end,
    set = function(name, value)
      values[name], changed[name] = value, true
    end,
    load = function(names)
      for from = 1, #names, AT_ONCE do
        local fields = {}
        for i = from, math.min(from + AT_ONCE - 1, #names) do fields[i - from + 1] = fieldOf(names[i]) end
        local texts = call('HMGET', key, unpack(fields))
        for i = 1, #texts do
          local name = names[from + i - 1]
          if values[name] == nil then values[name] = texts[i] and decode(texts[i], name) end
        end
      end
    end,
    write = function()
      if not next(changed) then return end
      local kept, gone = {}, {}
      for name in pairs(changed) do
        if values[name] then
          local n = #kept
          kept[n + 1], kept[n + 2] = fieldOf(name), encode(values[name])
        else
          gone[#gone + 1] = fieldOf(name)
        end
      end
      callWith('HSET', key, kept)
      callWith('HDEL', key, gone)
      changed = {}
    end,
    clear = function()
      call('UNLINK', key)
      values, changed = {}, {}
    end,
  }
end

local pack, unpacked = cmsgpack.pack, cmsgpack.unpack
local function number(text) return tonumber(text) end
local TEXT_FIELDS = { stamp = true, options = true, feeder = true }
local function scalar(text, name) return TEXT_FIELDS[name] and text or tonumber(text) end

local crawl = hashTable(CRAWL, scalar, same)
local counters = hashTable(COUNTERS, number, same)
local claims = hashTable(CLAIMS, same, same)

-- A mark is all that is remembered of a page: one small number, under the 12 bytes of its key.
local bytesOf = {}
local marks = hashTable(MARKS, function(text)
  local n = tonumber(text)
  return {
    depth = (n - n % 32) / 32,
    cut = n % 32 >= 16, failed = n % 16 >= 8, followed = n % 8 >= 4, delivered = n % 4 >= 2, pending = n % 2 == 1,
  }
end, function(m)
  return string.format('%d', m.depth * 32 + (m.cut and 16 or 0) + (m.failed and 8 or 0) + (m.followed and 4 or 0)
    + (m.delivered and 2 or 0) + (m.pending and 1 or 0))
end, function(key)
  bytesOf[key] = bytesOf[key]
    or struct.pack('>I4I4I4', tonumber(key:sub(1, 8), 16), tonumber(key:sub(9, 16), 16), tonumber(key:sub(17), 16))
  return bytesOf[key]
end)

-- A request that is queued or out. data is its JSON as it was accepted, and hop as it was last put back.
-- host is the one that it goes to next, and firstHost that of data, if it has been redirected from there.
-- polledAt and openLevel are as in entry.ts, and are in the lease while the request is out.
local entries = hashTable(REQUESTS, function(text, key)
  local tier, sequence, depth, priority, revisit, deaths, host, data, hop, firstHost, identity, polledAt, openLevel =
    unpacked(text)
  return {
    key = key, tier = tier, sequence = sequence, depth = depth, priority = priority, revisit = revisit,
    deaths = deaths, host = host, data = data, hop = hop, firstHost = firstHost, identity = identity, polledAt = polledAt,
    openLevel = openLevel,
  }
end, function(e)
  return pack(e.tier, e.sequence, e.depth, e.priority, e.revisit, e.deaths, e.host, e.data, e.hop, e.firstHost,
    e.identity or false, e.polledAt or false, e.openLevel or false)
end)

-- host is false once the host's slot has been given back, and finalKey until the request asks to deliver a page.
local leases = hashTable(LEASES, function(text)
  local worker, host, finalKey, claimedAt, isCopy, polledAt, openLevel, openHost, isRedirected, isVisited =
    unpacked(text)
  return {
    worker = worker, host = host, finalKey = finalKey, claimedAt = claimedAt, isCopy = isCopy, polledAt = polledAt,
    openLevel = openLevel, openHost = openHost, isRedirected = isRedirected, isVisited = isVisited,
  }
end, function(lease)
  return pack(lease.worker, lease.host, lease.finalKey, lease.claimedAt or 0, lease.isCopy or false,
    lease.polledAt or false, lease.openLevel or false, lease.openHost or false, lease.isRedirected or false,
    lease.isVisited or false)
end)

local function record(text) return (unpacked(text)) end
local hosts = hashTable(HOSTS, record, pack)
local paces = hashTable(PACES, record, pack)
local failures = hashTable(FAILURES, record, pack)
local redirects = hashTable(REDIRECTS, record, pack)

local function countOf(name) return counters.get(name) or 0 end
local count = counters.add

local function writeTables()
  for _, t in ipairs({ crawl, counters, claims, marks, entries, leases, hosts, paces, failures, redirects }) do t.write() end
end
`;
