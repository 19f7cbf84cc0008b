import { pageOf } from './server.js';

export const NOINDEX = '<meta name=robots content="noindex,follow">';
export const range = (count: number, from = 1) => Array.from({ length: count }, (_, index) => from + index);
export const canonical = (url: string) => `<link rel=canonical href="${url}">`;

export const ARTICLES = range(40).map((n) => `/wiki/Article_${n}`);

/** A wiki in small: forty articles, each of which links to five noindex views of itself. */
export function wikiPage(path: string): string {
  if (path === '/') return pageOf('Main', ARTICLES);
  const n = /Article.(\d+)/.exec(path)![1];
  const views = [
    `/index.php?title=Article_${n}&action=edit`,
    `/index.php?title=Article_${n}&action=history`,
    `/index.php?title=Special:Login&returnto=Article+${n}`,
    `/wiki/Special:WhatLinksHere/Article_${n}`,
    `/wiki/Article_${n}/print`,
  ];
  const links = ['/', `/wiki/Article_${n}`, ...views];
  return ARTICLES.includes(path) ? pageOf(`Article ${n}`, links) : NOINDEX + pageOf(path, links);
}
