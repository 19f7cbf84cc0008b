/** The site of the crawls in test/fixtures/format-1, as a downloader, so that its URLs have no port. */
export const ORIGIN = 'https://shop.test';
const LINKS = {
  '/': ['/a', '/gone', '/b', '/moved', '/flaky', '/c', '/d'],
  '/a': ['/a/1', '/b'],
  '/c': ['/c/1'],
  '/a/1': ['/a/1/deep'],
};

/** `silkline` is the package, and `answer` may replace the status and headers that a path would get. */
export function storedSiteSpider({ Page, Site, Spider, createLogger }, answer) {
  const site = Site.me().setObeyRobots(false).setRetrySleepTime(0);
  const process = (page) => {
    page.addItem({ path: new URL(page.getUrl().get()).pathname, depth: page.getRequest().getDepth() });
    page.addTargetRequests(page.getHtml().links().all());
  };
  const download = async (request) => {
    const path = new URL(request.getUrl()).pathname;
    const body = Buffer.from((LINKS[path] ?? []).map((link) => `<a href="${link}">link</a>`).join(''));
    const usual = {
      '/': { headers: { 'set-cookie': 'session=abc; Path=/' } },
      '/moved': { status: 301, headers: { location: '/new' } },
    }[path];
    return new Page(request, { body, ...usual, ...(await answer?.(path, request)) });
  };
  return Spider.create({ getSite: () => site, process })
    .setLogger(createLogger({ level: 'silent' }))
    .setDownloader({ download })
    .setUUID('shop')
    .addUrl(`${ORIGIN}/`);
}
