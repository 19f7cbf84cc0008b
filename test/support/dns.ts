import { createSocket } from 'node:dgram';
import dns from 'node:dns';
import { once } from 'node:events';
import { onTestFinished, vi } from 'vitest';

/**
 * Makes a name server on loopback the process's own until the test ends, and stands in for the system's lookup, which
 * knows only `systemNames`. No host has an IPv6 address; with `hangsOnIpv6`, that question is never answered.
 * `reply` gives an IPv4 address, 'hang' or 'unknown'.
 */
export async function serveDns(
  reply: (name: string) => string,
  { ttl = 60, hangsOnIpv6 = false, systemNames = [] as string[] } = {},
) {
  const asked: string[] = [];
  const server = createSocket('udp4', (query, { port, address }) => {
    const labels: string[] = [];
    let at = 12;
    for (; query[at] > 0; at += query[at] + 1) labels.push(query.toString('latin1', at + 1, at + 1 + query[at]));
    const name = labels.join('.').toLowerCase();
    const wantsIpv4 = query.readUInt16BE(at + 1) === 1;
    if (wantsIpv4) asked.push(name);
    const found = reply(name);
    if (found === 'hang' || (hangsOnIpv6 && !wantsIpv4)) return;
    const hasRecord = wantsIpv4 && found !== 'unknown';
    const header = [
      query[0],
      query[1],
      0x81,
      found === 'unknown' ? 0x83 : 0x80,
      0,
      1,
      0,
      Number(hasRecord),
      0,
      0,
      0,
      0,
    ];
    const record = hasRecord ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, ttl, 0, 4, ...found.split('.').map(Number)] : [];
    server.send(Buffer.from([...header, ...query.subarray(12, at + 5), ...record]), port, address);
  });
  await once(server.bind(0, '127.0.0.1'), 'listening');
  const before = dns.getServers();
  dns.setServers([`127.0.0.1:${server.address().port}`]);
  const { lookup } = dns;
  const system = vi.spyOn(dns, 'lookup').mockImplementation((name, ...rest) => {
    if (/^[\d.]+$/.test(name)) return lookup(name, ...rest);
    const error = Object.assign(new Error(`ENOTFOUND ${name}`), { code: 'ENOTFOUND' });
    rest.at(-1)(systemNames.includes(name) ? null : error, [{ address: '127.0.0.1', family: 4 }]);
  });
  onTestFinished(() => {
    system.mockRestore();
    dns.setServers(before);
    server.close();
  });
  return { asked };
}
