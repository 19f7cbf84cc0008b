export { AxiosDownloader, type AxiosDownloaderOptions } from './axios-downloader.js';
export { BrowserDownloader, type BrowserDownloaderOptions } from './browser-downloader.js';
export { CachingDownloader, type CachingDownloaderOptions } from './caching-downloader.js';
export { Proxy, type ProxyProvider, type ProxyScheme } from './proxy/proxy.js';
export { SimpleProxyProvider } from './proxy/simple-proxy-provider.js';
