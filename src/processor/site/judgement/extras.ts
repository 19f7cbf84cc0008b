// The extras through which the supervisor, on the main thread, and the processor, on any, tell each other of a request.

/** A boolean that overrides the `allPages` option, since the stored crawl began with the other setting. */
export const ALL_PAGES = 'silkline.allPages';
/** True if the crawl carries a login that the Site and the request do not show. */
export const LOGIN = 'silkline.login';
/** The marks that do not count on this page, since a start page of its site has them. */
export const IGNORED_MARKS = 'silkline.ignoredMarks';
/** True if the link had `rel=nofollow`. */
export const NOFOLLOW_LINK = 'silkline.nofollow';
/** True once the crawl has met a barren page. Until then no link is tested for `rel=nofollow`, which costs 5% of the speed. */
export const SEEK_NOFOLLOW = 'silkline.seekNofollow';
