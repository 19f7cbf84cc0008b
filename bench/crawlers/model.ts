import { ExtractBy, ExtractByUrl, OOSpider, Site, TargetUrl } from 'silkline';

/** The benchmark's job as a decorated model. */
@TargetUrl('http://127.0.0.1:*/*.html')
class ManualPage {
  @ExtractByUrl()
  url!: string;

  @ExtractBy('//title/allText()')
  title!: string;

  @ExtractBy('//*[self::h1 or self::h2]/allText()')
  heading!: string;

  @ExtractBy('//p/allText()')
  lead!: string;
}

export default OOSpider.create(Site.me().setStayOnSite(true), ManualPage);
