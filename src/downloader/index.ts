export { AxiosDownloader, type AxiosDownloaderOptions } from './axios-downloader.js';
export { Proxy, type ProxyProvider, type ProxyScheme } from './proxy/proxy.js';
export { SimpleProxyProvider } from './proxy/simple-proxy-provider.js';
