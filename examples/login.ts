// Logs in through the site's own form, hidden token included. The session cookie then goes with every request.
import { formRequest, type Page, type PageProcessor, Spider } from 'silkline';
import { startDemoSite } from './demo-site.js';

class AccountProcessor implements PageProcessor {
  process(page: Page): void {
    if (page.getHtml().css('input[type=password]').match()) {
      if (page.getRequest().getExtra('isLogin')) throw new Error('the login was refused');
      const login = formRequest(page, { fields: { user: 'demo', password: 'silk' } });
      page.addTargetRequest(login.putExtra('isLogin', true).keepDepth());
    } else {
      page.putField('title', page.getHtml().css('h1', 'text'));
    }
  }
}

const site = await startDemoSite();
for await (const item of Spider.create(new AccountProcessor()).addUrl(`${site.url}/login`).items()) {
  console.log(`${item.getRequest().getUrl()}: ${item.get<string>('title')}`);
}
site.close();
