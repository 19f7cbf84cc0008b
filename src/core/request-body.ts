import { checkHeader } from './checks.js';
import { UsageError } from './errors.js';

type FormValue = string | number | boolean;

/** A form's fields: an object, in which an array repeats its name, or name and value pairs. */
export type FormFields =
  | Readonly<Record<string, FormValue | readonly FormValue[]>>
  | Iterable<readonly [string, FormValue]>;

/** The bytes that a request sends, and their type. Text is sent as UTF-8; give `custom` the bytes of any other charset. */
export class HttpRequestBody {
  private constructor(
    private readonly bytes: Buffer,
    private readonly contentType: string,
  ) {}

  /** JSON text, or a value to serialise. */
  static json(json: unknown, encoding?: string): HttpRequestBody {
    const text = typeof json === 'string' ? json : JSON.stringify(json);
    return HttpRequestBody.custom(text, 'application/json', encoding);
  }

  /** XML text, sent as it is. */
  static xml(xml: string, encoding?: string): HttpRequestBody {
    return HttpRequestBody.custom(xml, 'text/xml', encoding);
  }

  /** Fields encoded as `application/x-www-form-urlencoded`. To fill in a page's form, use `formRequest`. */
  static form(fields: FormFields, encoding?: string): HttpRequestBody {
    const form = new URLSearchParams();
    for (const [name, values] of Symbol.iterator in fields ? fields : Object.entries(fields)) {
      for (const value of [values].flat()) form.append(name, String(value));
    }
    return HttpRequestBody.custom(form.toString(), 'application/x-www-form-urlencoded', encoding);
  }

  /** `encoding` is WebMagic's argument. With text it must be UTF-8; with bytes it has no effect. */
  static custom(body: string | Uint8Array, contentType: string, encoding = 'utf-8'): HttpRequestBody {
    checkHeader('Content-Type', contentType);
    if (typeof body === 'string' && !/^utf-?8$/i.test(encoding)) {
      throw new UsageError(`a text body is sent as UTF-8, not ${encoding}; give HttpRequestBody.custom the bytes`);
    }
    return new HttpRequestBody(typeof body === 'string' ? Buffer.from(body) : Buffer.from(body), contentType);
  }

  /** The bytes that are sent. */
  getBody(): Buffer {
    return this.bytes;
  }

  /** The value of the `Content-Type` header. */
  getContentType(): string {
    return this.contentType;
  }
}
