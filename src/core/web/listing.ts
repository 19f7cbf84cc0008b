import type { RequestData } from '../request-data.js';

/** What a request for a list of pages, such as a sitemap, stores beside its general data. */
export interface ListingData {
  /** Statuses that reach the processor besides the Site's. */
  alsoAccept?: number[];
  /** Marks a request, such as a sitemap's, that is fetched only for its links. It counts as skipped for this reason. */
  linksOnly?: string;
  /** The answer may have this many bytes, even if the Site's limit on a page is lower. */
  roomFor?: number;
  /** The origin whose robots.txt names this sitemap. Wherever it is hosted, it counts as a page of that site. */
  listsFor?: string;
}

/** The listing's part of a request's data, to read or to set. */
export function listingOf({ data }: { data: RequestData }): ListingData {
  return data as RequestData & ListingData;
}
