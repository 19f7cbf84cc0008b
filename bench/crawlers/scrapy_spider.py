"""Scrapy with logging off and 32 requests in flight. Usage: scrapy runspider scrapy_spider.py -a url=URL -o OUTPUT"""

from urllib.parse import urljoin

import scrapy


class BenchSpider(scrapy.Spider):
    name = "bench"
    custom_settings = {
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "LOG_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "COOKIES_ENABLED": False,
    }

    def __init__(self, url, **kwargs):
        super().__init__(**kwargs)
        self.start_urls = [url]
        self.root = urljoin(url, "/")
        # A set of our own is much faster than building a Request for every link.
        self.seen = {url}

    def parse(self, response):
        def text(selector):
            return response.css(selector)[:1].xpath("string()").get("")

        # lxml reads the inside of <noscript> as elements, which a browser does not.
        lead = response.xpath("string(/descendant::p[not(ancestor::noscript)][1])").get()
        yield {"url": response.url, "title": text("title"), "heading": text("h1, h2"), "lead": lead}
        for href in {href.partition("#")[0] for href in response.xpath("//a/@href").getall()}:
            link = response.urljoin(href) if href.endswith(".html") else ""
            if link.startswith(self.root) and link not in self.seen:
                self.seen.add(link)
                yield scrapy.Request(link)
