import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** A small shop with a manual, served on loopback, for the examples and the docs to crawl. */
export interface DemoSite {
  /** The origin, with no slash at the end. */
  url: string;
  close(): void;
}

interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

/** What a running shop remembers. */
interface Shop {
  /** The pages that each session has left. */
  sessions: Map<string, number>;
  /** Visits so far, by path. */
  visits: Map<string, number>;
}

const PAGE_SIZE = 4;
const ORDERS = 8;
const SESSION_PAGES = 5;
const PRODUCTS = ['Silk', 'Linen', 'Wool']
  .flatMap((fibre) => ['scarf', 'shirt', 'tie', 'robe'].map((garment) => `${fibre} ${garment}`))
  .map((name, index) => ({ id: index + 1, name, price: 10 + index * 2.5 }));

/** Each page of the manual, and the pages that it links to. */
const DOCS: Record<string, [title: string, ...links: string[]]> = {
  '/docs/': ['Care guide', '/docs/washing', '/docs/storing'],
  '/docs/washing': ['Washing', '/docs/washing/by-hand', '/docs/washing/by-machine', '/docs/'],
  '/docs/storing': ['Storing', '/docs/storing/moths', '/docs/washing'],
  '/docs/washing/by-hand': ['Washing by hand', '/docs/washing/by-hand/soap'],
  '/docs/washing/by-machine': ['Washing by machine'],
  '/docs/storing/moths': ['Moths'],
  '/docs/washing/by-hand/soap': ['Choosing a soap'],
};

const LOGO = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';

/** A list that a script fills, with more whenever its end comes into view. */
const FEED = `<ul></ul><p id="end"></p><style>li { height: 300px }</style><script>
  let cursor = '0';
  const observer = new IntersectionObserver(async ([{ isIntersecting, target }]) => {
    if (!isIntersecting) return;
    observer.unobserve(target);
    const { products, next } = await (await fetch('/api/products?cursor=' + cursor)).json();
    for (const { name } of products)
      document.querySelector('ul').append(Object.assign(document.createElement('li'), { textContent: name }));
    if ((cursor = next)) observer.observe(target);
  });
  observer.observe(document.querySelector('#end'));
</script>`;

function html(title: string, content: string): Reply {
  const head = `<meta charset="utf-8"><title>${title}</title><meta property="og:title" content="${title}">`;
  return { body: `<!doctype html><html><head>${head}</head><body><h1>${title}</h1>${content}</body></html>` };
}

function typed(type: string, body: string | Buffer): Reply {
  return { headers: { 'content-type': type }, body };
}

function link(href: string, label: string): string {
  return `<a href="${href}">${label}</a>`;
}

function productList(page: number): Reply | undefined {
  const products = PRODUCTS.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const rows = products.map(({ id, name }) => `<li class="product">${link(`/products/${id}`, name)}</li>`);
  const next = page * PAGE_SIZE < PRODUCTS.length ? `<a rel="next" href="/products?page=${page + 1}">Next</a>` : '';
  return rows.length > 0 ? html(`Products, page ${page}`, `<ul>${rows.join('')}</ul>${next}`) : undefined;
}

/** The user name is `demo` and the password `silk`. */
async function login(request: IncomingMessage, { sessions }: Shop): Promise<Reply> {
  if (request.method === 'GET') {
    const fields =
      '<input type="hidden" name="token" value="t0k3n"><input name="user"><input type="password" name="password">';
    return html('Log in', `<form method="post" action="/login">${fields}<button>Log in</button></form>`);
  }
  const form = new URLSearchParams(await text(request));
  if (form.get('token') !== 't0k3n' || form.get('user') !== 'demo' || form.get('password') !== 'silk')
    return { status: 403 };
  const session = randomUUID();
  sessions.set(session, SESSION_PAGES);
  return { status: 303, headers: { location: '/account', 'set-cookie': `session=${session}; HttpOnly` } };
}

/** A page for those who are logged in. It uses up one page of their session. */
function privatePage(request: IncomingMessage, { sessions }: Shop, page: Reply): Reply {
  const session = /session=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1] ?? '';
  const left = sessions.get(session);
  if (!left) return { status: 302, headers: { location: '/login' } };
  sessions.set(session, left - 1);
  return page;
}

function orderPage(order: number): Reply {
  const next = order < ORDERS ? link(`/orders/${order + 1}`, 'Next order') : '';
  return html(`Order ${order}`, `<p class="total">$${order * 10}</p>${next}`);
}

/** The first offer is a cent cheaper at each visit. */
function offers(visit: number): Reply {
  const rows = PRODUCTS.slice(0, 3).map(({ id, name, price }) => {
    const offer = id === 1 ? price - visit / 100 : price;
    return `<li>${link(`/products/${id}`, name)} <span class="price">$${offer.toFixed(2)}</span></li>`;
  });
  return html('Offers', `<ul>${rows.join('')}</ul>`);
}

function route(request: IncomingMessage, shop: Shop): Reply | Promise<Reply> | undefined {
  const { origin, pathname, searchParams } = new URL(request.url ?? '/', `http://${request.headers.host}`);
  const visit = (shop.visits.get(pathname) ?? 0) + 1;
  shop.visits.set(pathname, visit);
  const order = Number(/^\/orders\/([1-9]\d*)$/.exec(pathname)?.[1]);
  if (order <= ORDERS) return privatePage(request, shop, orderPage(order));
  const product = PRODUCTS.find(({ id }) => pathname === `/products/${id}`);
  if (product) return html(product.name, `<p class="price">$${product.price.toFixed(2)}</p>`);
  if (pathname in DOCS) {
    const [title, ...links] = DOCS[pathname];
    return html(
      title,
      `<p>Notes on ${title.toLowerCase()}.</p>${links.map((path) => link(path, DOCS[path][0])).join(' ')}`,
    );
  }
  switch (pathname) {
    case '/':
      return html(
        'Demo shop',
        `<img src="/logo.png">${link('/docs/', 'Care guide')} ${link('/products?page=1', 'Products')}`,
      );
    case '/products':
      return productList(Number(searchParams.get('page') ?? 1));
    case '/new':
      return html('New in the shop', FEED);
    case '/offers':
      return offers(visit);
    case '/stock':
      return html(
        'Stock',
        `<p>${visit % 2 ? 'We have seen unusual traffic' : `${PRODUCTS.length} products in stock`}</p>`,
      );
    case '/archive':
      return html('Archive', `${link('/products/1', 'Silk scarf')} ${link('/products/99', 'Velvet cape')}`);
    case '/api/products': {
      const from = Number(searchParams.get('cursor'));
      const next = from + PAGE_SIZE < PRODUCTS.length ? String(from + PAGE_SIZE) : null;
      return typed('application/json', JSON.stringify({ products: PRODUCTS.slice(from, from + PAGE_SIZE), next }));
    }
    case '/api/token':
      return typed('text/plain', 't0k3n');
    case '/api/orders':
      return request.headers.authorization === 'Bearer t0k3n'
        ? typed('application/json', '{"orders":3}')
        : { status: 401 };
    case '/api/signed':
      return request.headers['x-signature'] ===
        createHmac('sha256', 'our key').update(`${origin}${pathname}`).digest('hex')
        ? typed('application/json', '{}')
        : { status: 403 };
    case '/login':
      return login(request, shop);
    case '/account':
      return privatePage(request, shop, html('Your account', link('/orders/1', 'Orders')));
    case '/robots.txt':
      return typed('text/plain', `User-agent: *\nDisallow: /private/\nSitemap: ${origin}/sitemap.xml\n`);
    case '/sitemap.xml': {
      const urls = PRODUCTS.map(({ id }) => `<url><loc>${origin}/products/${id}</loc></url>`).join('');
      return typed('application/xml', `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${urls}</urlset>`);
    }
    case '/feed.xml': {
      const items = PRODUCTS.map(
        ({ id, name }) => `<item><title>${name}</title><link>${origin}/products/${id}</link></item>`,
      );
      return typed('application/rss+xml', `<rss version="2.0"><channel>${items.join('')}</channel></rss>`);
    }
    case '/logo.png':
      return typed('image/png', Buffer.from(LOGO, 'base64'));
    default:
      return undefined;
  }
}

/** With no port, it takes a free one. The session `demo` never ends, and stands for one that a browser has saved. */
export async function startDemoSite(port = 0): Promise<DemoSite> {
  const shop: Shop = { sessions: new Map([['demo', Infinity]]), visits: new Map() };
  const server = createServer((request, response) => {
    void Promise.resolve(route(request, shop)).then(({ status = 200, headers, body } = { status: 404 }) => {
      response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(body);
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
