import { RedisScript } from '../storage/redis.js';

/**
 * KEYS: the list; a hash of the pages in it and of each writer's latest serial number; and a hash of what each writer
 * wrote last. ARGV: a writer, a serial number, and for each page its key and its lines. Writes only if no earlier write
 * is missing; returns the latest number.
 */
export const APPEND = new RedisScript(/* lua */ `
local writer, serial = ARGV[1], tonumber(ARGV[2])
local kind = redis.call('TYPE', KEYS[1]).ok
if kind ~= 'none' and kind ~= 'list' then return redis.error_reply('WRONGTYPE ' .. KEYS[1] .. ' is not a list') end
local latest = tonumber(redis.call('HGET', KEYS[2], writer) or 0)
if latest ~= serial - 1 then return latest end
redis.call('HSET', KEYS[2], writer, serial)
local written = {}
for i = 3, #ARGV, 2 do
  local page, lines = ARGV[i], ARGV[i + 1]
  if page == '' or redis.call('HGET', KEYS[2], page) ~= '1' then
    for line in lines:gmatch('[^\\n]+') do redis.call('RPUSH', KEYS[1], line) end
    if page ~= '' then
      redis.call('HSET', KEYS[2], page, 1)
      written[page] = lines
    end
  end
end
if next(written) then redis.call('HSET', KEYS[3], writer, cmsgpack.pack(writer .. ' ' .. serial, written)) end
return serial
`);

/**
 * Takes pages out of the list again, of those that a writer wrote last. ARGV: pages' keys, or a whole write as its writer
 * and serial number. A page stays if a reader has taken its first item, since writing it again would double that.
 */
export const WITHDRAW = new RedisScript(/* lua */ `
local isNamed = {}
for _, name in ipairs(ARGV) do isNamed[name] = true end
for _, packed in ipairs(redis.call('HVALS', KEYS[3])) do
  local write, written = cmsgpack.unpack(packed)
  for page, lines in pairs(written) do
    if isNamed[write] or isNamed[page] then
      for line in lines:gmatch('[^\\n]+') do
        if redis.call('LREM', KEYS[1], -1, line) == 0 then break end
        redis.call('HSET', KEYS[2], page, 0)
      end
    end
  end
end
return redis.call('UNLINK', KEYS[3])
`);

export const COUNT = new RedisScript(`return redis.call('HLEN', KEYS[2])`);
export const DROP = new RedisScript(`return redis.call('UNLINK', KEYS[2], KEYS[3])`);
