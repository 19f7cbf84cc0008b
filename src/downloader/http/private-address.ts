import { BlockList, isIPv6 } from 'node:net';
import type { Request } from '../../core/request.js';
import type { Site } from '../../core/site.js';

const IPV4_RANGES = [
  ['0.0.0.0', 8],
  ['10.0.0.0', 8],
  ['100.64.0.0', 10],
  ['127.0.0.0', 8],
  ['169.254.0.0', 16],
  ['172.16.0.0', 12],
  ['192.0.0.0', 24],
  ['192.168.0.0', 16],
  ['198.18.0.0', 15],
  ['224.0.0.0', 3],
] as const;

const IPV6_RANGES = [
  ['::', 96],
  ['64:ff9b:1::', 48],
  ['fc00::', 7],
  ['fe80::', 9],
  ['ff00::', 8],
] as const;

let ranges: BlockList | undefined;

/** Whether an IP address is loopback, private, link-local or otherwise not on the public internet. */
export function isPrivateAddress(ip: string): boolean {
  return (ranges ??= listRanges()).check(ip.split('%')[0], isIPv6(ip) ? 'ipv6' : 'ipv4');
}

/** Whether a request must keep off private addresses, because the start request that led to it was on a public one. */
export function isPublicOnly(request: Request, site: Site): boolean {
  return request.data.startedPrivate === false && !site.settings.allowPrivateAddresses;
}

function listRanges(): BlockList {
  const list = new BlockList();
  for (const [ip, bits] of IPV6_RANGES) list.addSubnet(ip, bits, 'ipv6');
  for (const [ip, bits] of IPV4_RANGES) {
    list.addSubnet(ip, bits, 'ipv4');
    // NAT64 and 6to4 carry an IPv4 address inside an IPv6 one. BlockList itself knows the ::ffff: form.
    const hex = Buffer.from(ip.split('.').map(Number)).toString('hex');
    list.addSubnet(`64:ff9b::${ip}`, 96 + bits, 'ipv6');
    list.addSubnet(`2002:${hex.slice(0, 4)}:${hex.slice(4)}::`, 16 + bits, 'ipv6');
  }
  return list;
}
