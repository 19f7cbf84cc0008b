import { ExtractBy, ExtractByUrl, type MultiPageModel, TargetUrl } from 'silkline';

@TargetUrl('*/story-\\w+/\\d+*')
export class Article implements MultiPageModel {
  @ExtractByUrl('/(story-\\w+)/') story!: string;
  @ExtractByUrl('/story-\\w+/(\\d+)') page!: number;
  @ExtractBy('//nav/a/text()') otherPages!: string[];
  @ExtractBy('//time/text()') published!: Date;
  @ExtractBy('//p/text()') text!: string;

  getPageKey() {
    return this.story;
  }

  getPage() {
    return this.page;
  }

  getOtherPages() {
    return this.otherPages;
  }

  combine(next: Article) {
    this.text += ` ${next.text}`;
    return this;
  }

  key() {
    return `${this.story} of ${this.published.getUTCFullYear()}`;
  }
}
