import dns, { type LookupAddress, type RecordWithTtl } from 'node:dns';
import { readFileSync } from 'node:fs';
import { isIP, type LookupFunction } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../base/clock.js';
import { codeOf } from './faults.js';

const MAX_NAMES = 10_000;
/** In seconds: the bounds on a record's own time to live, and the time for an answer that has none. */
const TTL = { least: 1, most: 300, otherwise: 30 };
/** How long IPv4 addresses wait for the IPv6 ones, for which some name servers never answer. */
const IPV6_WAIT = 50;
/** How long a name server is given before it is asked again. */
const PATIENCE = 2000;
const HOSTS_FILE =
  process.platform === 'win32' ? `${process.env.SystemRoot}\\System32\\drivers\\etc\\hosts` : '/etc/hosts';

type Answer = { addresses: string[]; ttl: number };

/**
 * Resolves and caches names: from the hosts file, then the name servers, then the system. The system comes last because
 * `dns.lookup` runs two at a time, so that two names that hang would hold up every other.
 */
export class NameResolver {
  readonly #cache = new Map<string, { addresses: Promise<string[]>; expires: number }>();
  #hosts: Map<string, string[]> | undefined;
  #nameServers: dns.promises.Resolver | undefined;
  #haveAnswered = false;

  async resolve(hostname: string): Promise<string[]> {
    const name = hostname.toLowerCase().replace(/\.$/, '');
    const listed = (this.#hosts ??= readHostsFile()).get(name);
    if (listed) return listed;
    if (/(?:^|\.)localhost$/.test(name)) return ['127.0.0.1', '::1'];
    const known = this.#cache.get(hostname);
    if (known && known.expires > now()) return known.addresses;
    const addresses = this.#ask(hostname).then(
      (answer) => {
        entry.expires = now() + 1000 * Math.min(Math.max(answer.ttl, TTL.least), TTL.most);
        return answer.addresses;
      },
      (error: unknown) => {
        entry.expires = 0;
        throw error;
      },
    );
    const entry = { addresses, expires: Infinity };
    if (this.#cache.size >= MAX_NAMES) this.#cache.clear();
    this.#cache.set(hostname, entry);
    return addresses;
  }

  /** Gives up the questions that are still open, which would keep the process alive. */
  close(): void {
    this.#nameServers?.cancel();
    this.#nameServers = this.#hosts = undefined;
  }

  async #ask(hostname: string): Promise<Answer> {
    let system: Promise<Answer> | undefined;
    const askSystem = (): Promise<Answer> =>
      (system ??= addressesFrom(dns.lookup as LookupFunction, hostname).then((addresses) => ({
        addresses,
        ttl: TTL.otherwise,
      })));
    // Only the system knows the search domains, multicast names and the name servers of some VPNs.
    if (!hostname.includes('.') || /\.local\.?$/.test(hostname)) return askSystem();
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        // A firewall may keep the name servers from every program but the system's resolver.
        timer = setTimeout(() => this.#haveAnswered || askSystem().then(resolve, () => {}), PATIENCE);
        this.#askNameServers(hostname).then(resolve, reject);
      });
    } catch (error) {
      // Where the name servers work, the system would only hang on the same name again.
      const hangs = this.#haveAnswered && ['ETIMEOUT', 'ESERVFAIL'].includes(codeOf(error));
      if (hangs || codeOf(error) === 'ECANCELLED') throw error;
      return askSystem();
    } finally {
      clearTimeout(timer);
    }
  }

  async #askNameServers(hostname: string): Promise<Answer> {
    if (!this.#nameServers) {
      this.#nameServers = new dns.promises.Resolver({ timeout: PATIENCE, tries: 3 });
      this.#nameServers.setServers(dns.getServers());
    }
    const ipv6 = this.#nameServers.resolve6(hostname, { ttl: true }).catch((): RecordWithTtl[] => []);
    const records = await this.#nameServers.resolve4(hostname, { ttl: true }).then(
      async (ipv4) => [...ipv4, ...(await Promise.race([ipv6, ipv4.length > 0 ? sleep(IPV6_WAIT, []) : ipv6]))],
      async (error: unknown) => ((await ipv6).length > 0 ? ipv6 : Promise.reject(error)),
    );
    this.#haveAnswered = true;
    return { addresses: records.map(({ address }) => address), ttl: Math.min(...records.map(({ ttl }) => ttl)) };
  }
}

/** Calls a function in the manner of `dns.lookup`. As axios allows, it may return a promise instead. */
export async function addressesFrom(lookup: LookupFunction, hostname: string): Promise<string[]> {
  const found = await new Promise((resolve, reject) => {
    const options = { all: true, hints: dns.ADDRCONFIG };
    const result: unknown = lookup(hostname, options, (error, all) => (error ? reject(error) : resolve(all)));
    if (result instanceof Promise) result.then((all) => all && resolve(all), reject);
  });
  const entries = [found].flat(2) as (LookupAddress | string | undefined)[];
  return entries.map((entry) => String(typeof entry === 'object' ? entry.address : entry)).filter(isIP);
}

function readHostsFile(): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  try {
    for (const line of readFileSync(HOSTS_FILE, 'utf8').toLowerCase().split('\n')) {
      const [address, ...names] = line.split('#', 1)[0].trim().split(/\s+/);
      if (isIP(address)) for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), address]);
    }
  } catch {
    // Some containers have no hosts file.
  }
  return hosts;
}
