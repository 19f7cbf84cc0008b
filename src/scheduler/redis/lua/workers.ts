/** A request is tried alone once this many workers have died holding it, since any of their requests may be to blame. */
const DEATHS_TO_BE_SUSPECT = 2;
/** After this many it fails. */
const DEATHS_TO_FAIL = 4;
/** What a suspect's death counts for if its worker only waited for the server or a commit, and so was likelier killed from outside. */
const DEATH_WHILE_WAITING = 0.25;

/** A worker has one lease for all its requests: WORKERS holds when that ends. */
export const WORKERS = /* lua */ `
local DEATHS_TO_BE_SUSPECT, DEATHS_TO_FAIL = ${DEATHS_TO_BE_SUSPECT}, ${DEATHS_TO_FAIL}

-- Returns a worker's requests to the queue, and forgets the worker.
local function dismiss(id, hasDied)
  leases.write()
  for _, key in ipairs(call('HKEYS', LEASES)) do
    local lease = leases.get(key)
    if lease.worker == id then
      if lease.finalKey and claims.get(lease.finalKey) == key then call('SADD', ORPHANS, lease.finalKey) end
      local wasWaiting = lease.host or lease.isVisited
      local entry = endLease(key, lease)
      if hasDied then
        entry.deaths = entry.deaths + (entry.deaths >= DEATHS_TO_BE_SUSPECT and wasWaiting and ${DEATH_WHILE_WAITING} or 1)
      end
      if entry.deaths < DEATHS_TO_FAIL then
        putBack(entry)
      else
        local mark = markOf(key)
        remove(entry, mark)
        fail(entry, mark, 'WORKER_DIED', '')
      end
    end
  end
  if crawl.get('feeder') == id then crawl.set('feeder', false) end
  call('ZREM', WORKERS, id)
  call('HDEL', REPLIES, id)
end

local function dismissTheDead()
  for _, id in ipairs(call('ZRANGEBYSCORE', WORKERS, '-inf', now)) do dismiss(id, true) end
end

-- When no worker at all has been heard from, it was Redis that was away, and that time counts against no lease.
local function forgiveOutage()
  local silence = now - crawl.get('heardAt')
  if silence < leaseTime / 4 then return end
  for _, id in ipairs(call('ZRANGE', WORKERS, 0, -1)) do
    if id ~= worker then call('ZINCRBY', WORKERS, silence, id) end
  end
end
`;
