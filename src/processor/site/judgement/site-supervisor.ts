import { SkipError } from '../../../core/errors.js';
import type { Request } from '../../../core/request.js';
import type { Counters } from '../../../core/stats.js';
import type { PageOutcome, Supervisor, SupervisorState } from '../../../core/supervisor.js';
import type { Task } from '../../../core/task.js';
import type { LinkFilter } from '../links/link-filter.js';
import { hasCredentials, isLogoutUrl } from '../../../core/web/logout.js';
import { ALL_PAGES, IGNORED_MARKS, LOGIN, SEEK_NOFOLLOW } from './extras.js';
import { isStart, type Mark, MARKS } from './marks.js';
import { ShapeJudge } from './shape-judge.js';
import { listingOf } from '../../../core/web/listing.js';

/** How old a worker's view of what the others have learned may be, when it decides on a shape in doubt. */
const MOST_STALE = 200;
/** Beyond these, a mark is ignored only on the pages that the marked start page leads to. */
const MOST_IGNORED_MARKS = 1000;

interface Settings {
  allPages: boolean;
}

/** What `SiteProcessor` does on the main thread: it keeps the crawl to the setting that it began with, and judges shapes. */
export class SiteSupervisor implements Supervisor {
  #task!: Task;
  #state!: SupervisorState;
  /** Absent in a crawl of all pages. */
  #judge: ShapeJudge | undefined;
  #hasLogin = false;
  /** Each is `<mark>:<site>`, which also names its counter. */
  readonly #ignoredMarks = new Set<string>();
  #reading: Promise<void> = Promise.resolve();
  #readAt = 0;

  constructor(
    private readonly links: LinkFilter,
    private readonly allPages: boolean,
  ) {}

  async open(task: Task, state: SupervisorState): Promise<Settings> {
    this.#task = task;
    this.#state = state;
    const stored = state.checkpoint as Settings | null | undefined;
    const allPages = stored === undefined ? this.allPages : (stored?.allPages ?? true);
    if (allPages !== this.allPages) {
      const began = allPages ? 'as one of all pages' : 'without --all-pages';
      task.getLogger().warn(`the stored crawl began ${began}, and stays so until it is started afresh with --fresh`);
    }
    if (!allPages) this.#judge = new ShapeJudge((name) => state.count(name), task.getLogger());
    this.#merge(await state.read());
    return { allPages };
  }

  admit(request: Request): Promise<void> | undefined {
    const { referrer } = request.data;
    const { linksOnly } = listingOf(request);
    const { href } = request.address;
    this.#hasLogin ||=
      this.#task.carriesLogin || (referrer === undefined && hasCredentials(this.#task.getSite(), request));
    this.#putExtras(request);
    if (referrer === undefined || linksOnly) return undefined;
    // These were queued under other options, or are where a redirect leads.
    if (this.links.isDenied(href)) throw new SkipError('denied', `${href} is denied`);
    if (this.#hasLogin && isLogoutUrl(href)) throw new SkipError('logout', `${href} would end the login`);
    const judge = this.#judge;
    if (!judge?.isInDoubt(href) || isStart(request) || this.links.isNamed(href)) return undefined;
    if (this.#task.getRun().state !== 'shared') return judge.admit(request, referrer);
    return this.#catchUp().then(() => {
      this.#putExtras(request);
      return judge.admit(request, referrer);
    });
  }

  finish(request: Request, outcome: PageOutcome | undefined): void {
    if (listingOf(request).linksOnly) return;
    this.#judge?.finish(request, outcome);
    if (request.data.referrer !== undefined || this.#ignoredMarks.size >= MOST_IGNORED_MARKS) return;
    for (const mark of outcome?.processed?.links
      .map((link) => link.getExtra<Mark[] | undefined>(IGNORED_MARKS))
      .find(Boolean) ?? []) {
      const name = `${mark}:${request.address.origin.site}`;
      this.#ignoredMarks.add(name);
      this.#state.count(name);
    }
  }

  #putExtras(request: Request): void {
    const allPages = this.#judge === undefined;
    if (allPages !== this.allPages) request.putExtra(ALL_PAGES, allPages);
    if (this.#hasLogin) request.putExtra(LOGIN, true);
    if (this.#judge?.hasMetBarren) request.putExtra(SEEK_NOFOLLOW, true);
    if (this.#ignoredMarks.size === 0) return;
    const own = request.getExtra<Mark[] | undefined>(IGNORED_MARKS);
    const marks = MARKS.filter(
      (mark) => own?.includes(mark) || this.#ignoredMarks.has(`${mark}:${request.address.origin.site}`),
    );
    if (marks.length > 0) request.putExtra(IGNORED_MARKS, marks);
  }

  #catchUp(): Promise<void> {
    if (performance.now() - this.#readAt > MOST_STALE) {
      this.#readAt = performance.now();
      this.#reading = this.#state.read().then((counters) => this.#merge(counters));
    }
    return this.#reading;
  }

  #merge(counters: Counters): void {
    this.#judge?.merge(counters);
    for (const name of counters.keys())
      if (MARKS.some((mark) => name.startsWith(`${mark}:`))) this.#ignoredMarks.add(name);
  }
}
