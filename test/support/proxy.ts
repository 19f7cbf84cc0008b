import { once } from 'node:events';
import { createServer, type IncomingMessage, request } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, connect, createServer as createTcpServer, type Server, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { identity } from './tls.js';

// Whatever host they are asked for, these proxies connect to its port on 127.0.0.1.

export interface TestProxy {
  /** Without credentials. */
  url: string;
  port: number;
  /** Such as "GET http://host/path" or "CONNECT host:port". */
  asked: string[];
}

/** Listens on loopback until the test ends. */
export async function listen(server: Server): Promise<number> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return (server.address() as AddressInfo).port;
}

/** A loopback port that nothing listens on. */
export async function closedPort(): Promise<number> {
  const server = createTcpServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** `login` is "user:password". */
export async function httpProxy({ login = '', tls = false } = {}): Promise<TestProxy> {
  const asked: string[] = [];
  const admits = ({ method, url, headers }: IncomingMessage) => {
    asked.push(`${method} ${url}`);
    return !login || headers['proxy-authorization'] === `Basic ${Buffer.from(login).toString('base64')}`;
  };
  const server = tls ? createTlsServer(identity()) : createServer();
  server.on('request', (incoming: IncomingMessage, response) => {
    if (!admits(incoming)) return void response.writeHead(407).end();
    const { port, pathname, search } = new URL(incoming.url!);
    const { 'proxy-authorization': _, ...headers } = incoming.headers;
    const options = {
      host: '127.0.0.1',
      port,
      path: pathname + search,
      method: incoming.method,
      headers,
      agent: false,
    };
    const onward = request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)));
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (incoming: IncomingMessage, socket: Socket) => {
    if (!admits(incoming)) return void socket.end('HTTP/1.1 407 Login\r\n\r\n');
    const port = Number(incoming.url!.split(':').at(-1));
    splice(socket, port, 'HTTP/1.1 200 OK\r\n\r\n', 'HTTP/1.1 502 Bad Gateway\r\n\r\n');
  });
  const port = await listen(server);
  return { url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`, port, asked };
}

/** `login` is "user:password". */
export async function socksProxy({ login = '', hangsOnIpv6 = false } = {}): Promise<TestProxy> {
  const asked: string[] = [];
  const serve = async (socket: Socket) => {
    const next = async () => (await once(socket, 'data'))[0] as Buffer;
    await next();
    socket.write(Buffer.from([5, login ? 2 : 0]));
    if (login) {
      const sent = await next();
      const given = `${sent.toString('utf8', 2, 2 + sent[1])}:${sent.toString('utf8', 3 + sent[1])}`;
      socket.write(Buffer.from([1, given === login ? 0 : 1]));
    }
    const wish = await next();
    const address = wish.subarray(4, -2);
    const host =
      wish[3] === 3 ? address.toString('utf8', 1) : wish[3] === 1 ? address.join('.') : address.toString('hex');
    const port = wish.readUInt16BE(wish.length - 2);
    asked.push(`CONNECT ${host}:${port}`);
    if (hangsOnIpv6 && wish[3] === 4) return;
    const reply = (status: number) => Buffer.from([5, status, 0, 1, 0, 0, 0, 0, 0, 0]);
    splice(socket, port, reply(0), reply(5));
  };
  const port = await listen(createTcpServer((socket) => void serve(socket).catch(() => socket.destroy())));
  return { url: `socks5://127.0.0.1:${port}`, port, asked };
}

function splice(socket: Socket, port: number, success: string | Buffer, failure: string | Buffer): void {
  const onward = connect(port, '127.0.0.1', () => {
    socket.write(success);
    socket.pipe(onward).pipe(socket);
  });
  onward.on('error', () => socket.end(failure));
  socket.on('close', () => onward.destroy());
}
