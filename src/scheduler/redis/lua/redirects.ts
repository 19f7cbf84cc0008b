/**
 * What redirect-list.ts is in memory. REDIRECT_TARGETS holds `<target> <key>` for each request, and `listed <key>` for
 * each that is listed, all with score 0.
 */
export const REDIRECTS = /* lua */ `
local function listRedirect(key)
  local redirect = redirects.get(key)
  redirect.isListed = true
  redirects.set(key, redirect)
  count('redirected', call('ZADD', REDIRECT_TARGETS, 0, 'listed ' .. key))
end

local function noteRedirect(key, lease, target, isGate)
  if redirects.get(key) then return 0 end
  local entry, from, to = entries.get(key), '[' .. target .. ' ', '(' .. target .. '!'
  redirects.set(key, {
    target = target, priority = entry.priority, host = entry.firstHost or entry.host, data = entry.data,
    revisit = entry.revisit,
  })
  lease.isRedirected = true
  leases.set(key, lease)
  call('ZADD', REDIRECT_TARGETS, 0, target .. ' ' .. key)
  local size = call('ZLEXCOUNT', REDIRECT_TARGETS, from, to)
  if size > 2 or isGate then listRedirect(key) end
  if size == 2 then
    for _, member in ipairs(call('ZRANGEBYLEX', REDIRECT_TARGETS, from, to)) do listRedirect(member:sub(-KEY_BYTES)) end
  end
  return size
end

local function dropRedirect(key)
  local redirect = redirects.get(key)
  if not redirect then return end
  redirects.set(key, false)
  call('ZREM', REDIRECT_TARGETS, redirect.target .. ' ' .. key, 'listed ' .. key)
  if redirect.isListed then count('redirected', -1) end
end
`;
