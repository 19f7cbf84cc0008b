import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { isIPv4, type Socket } from 'node:net';
import { Fault } from '../http/faults.js';
import { hostAndPort, type Proxy } from './proxy.js';

const SOCKS = { version: 5, noLogin: 0, login: 2, connect: 1, ipv4: 1, name: 3, ipv6: 4 };
const SOCKS_REFUSALS = [
  '',
  'general failure',
  'not allowed',
  'network unreachable',
  'host unreachable',
  'connection refused',
];

/**
 * Has the proxy at the other end of `socket` connect it to a host. undici's agents fail the tests: ProxyAgent tells a
 * refused login from a dead site only in the text of its error, and Socks5ProxyAgent prints an "experimental" warning
 * and always leaves the name to the proxy.
 */
export async function openTunnel(socket: Socket, proxy: Proxy, host: string, port: number): Promise<void> {
  const refusal = await (proxy.getScheme().startsWith('socks') ? socksConnect : httpConnect)(socket, proxy, host, port);
  if (refusal)
    throw new Fault('TUNNEL_FAILED', `the proxy ${proxy.toString()} did not connect to the host: ${refusal}`);
}

async function httpConnect(socket: Socket, proxy: Proxy, host: string, port: number): Promise<string | undefined> {
  const path = hostAndPort(host, port);
  const headers = {
    host: path,
    connection: 'keep-alive',
    ...(proxy.authorization && { 'proxy-authorization': proxy.authorization }),
  };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode = 0 }] = (await once(asking, 'connect')) as [IncomingMessage];
  if (statusCode === 407) throw new Error('it answered 407: check its user name and password');
  return statusCode >= 200 && statusCode < 300 ? undefined : `it answered ${statusCode}`;
}

/** RFC 1928, with the login of RFC 1929. */
async function socksConnect(socket: Socket, proxy: Proxy, host: string, port: number): Promise<string | undefined> {
  const username = proxy.getUsername();
  const methods = username === null ? [SOCKS.noLogin] : [SOCKS.noLogin, SOCKS.login];
  socket.write(Buffer.from([SOCKS.version, methods.length, ...methods]));
  const [version, method] = await read(socket, 2);
  if (version !== SOCKS.version) throw new Error('it does not speak SOCKS5');
  if (!methods.includes(method)) throw new Error('it wants a login: check its user name and password');
  if (method === SOCKS.login) {
    socket.write(Buffer.from([1, ...counted(username ?? ''), ...counted(proxy.getPassword() ?? '')]));
    if ((await read(socket, 2))[1] !== 0) throw new Error('it refused the login: check its user name and password');
  }
  socket.write(Buffer.from([SOCKS.version, SOCKS.connect, 0, ...socksAddress(host), port >> 8, port & 0xff]));
  const [, status, , type] = await read(socket, 4);
  if (status !== 0) return SOCKS_REFUSALS[status] ?? `SOCKS error ${status}`;
  await read(socket, 2 + (type === SOCKS.ipv4 ? 4 : type === SOCKS.ipv6 ? 16 : (await read(socket, 1))[0]));
  return undefined;
}

function socksAddress(host: string): number[] {
  if (isIPv4(host)) return [SOCKS.ipv4, ...host.split('.').map(Number)];
  if (!host.includes(':')) return [SOCKS.name, ...counted(host)];
  const [head, tail = []] = new URL(`http://[${host}]`).hostname
    .slice(1, -1)
    .split('::')
    .map((part) => part.match(/\w+/g) ?? []);
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill(''), ...tail];
  return [SOCKS.ipv6, ...Buffer.from(groups.map((group) => group.padStart(4, '0')).join(''), 'hex')];
}

function counted(text: string): number[] {
  const bytes = Buffer.from(text);
  if (bytes.length > 255) throw new Error('SOCKS5 takes names and passwords of at most 255 bytes');
  return [bytes.length, ...bytes];
}

function read(socket: Socket, length: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const attempt = (): void => {
      const bytes = socket.read(length) as Buffer | null;
      if (!bytes && !socket.destroyed) return;
      socket.off('readable', attempt).off('close', attempt);
      if (bytes?.length === length) resolve(bytes);
      else reject(socket.errored ?? new Error('it closed the connection'));
    };
    socket.on('readable', attempt).on('close', attempt);
    attempt();
  });
}
