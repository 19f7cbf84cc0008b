import { type FormOptions, formRequest, Page, Request, Spider } from 'silkline';
import { expect, test } from 'vitest';
import { redirectTo, serve } from '../support/server.js';

const PAGE = 'https://shop.test/account/edit?tab=1';
const submit = (html: string, options?: FormOptions) => formRequest(Page.fromHtml(html, PAGE), options);
const queryOf = (html: string, options?: FormOptions) => new URL(submit(html, options).getUrl()).search.slice(1);

test.each([
  ['text and hidden fields', '<input name=a value="x y&z"><input type=HIDDEN name=b><input value=c>', 'a=x+y%26z&b='],
  [
    'checked boxes',
    '<input type=checkbox name=a checked><input type=checkbox name=a value=2 checked><input type=checkbox name=b>',
    'a=on&a=2',
  ],
  [
    'the last checked radio',
    '<input type=radio name=a value=1 checked><input type=radio name=a value=2 checked>',
    'a=2',
  ],
  [
    'the first enabled option',
    '<select name=a><option disabled>0<optgroup disabled><option>1</optgroup><option> two\n words </select>',
    'a=two+words',
  ],
  ['the last selected option', '<select name=a><option selected>1<option selected value="">2</select>', 'a='],
  [
    'only the selected options of a list',
    '<select name=a multiple><option selected>1<option>2<option selected>3</select><select name=b size=3><option>1</select>',
    'a=1&a=3',
  ],
  ['nothing for a disabled prompt', '<select name=a><option selected disabled>Choose<option>1</select>', ''],
  ['a textarea', '<textarea name=a>\none\n<b> &amp;</textarea>', 'a=one%0D%0A%3Cb%3E+%26'],
  [
    'no disabled or inert control',
    `<input name=a disabled><fieldset disabled><legend><input name=b></legend><input name=c></fieldset>
     <template><input name=d></template><input type=reset name=e><button type=button name=f></button>`,
    'b=',
  ],
  ['the first submit button', '<button name=a value=1></button><input type=submit name=b value=2>', 'a=1'],
  ['the coordinates of an image button', '<input type=image name=go>', 'go.x=0&go.y=0'],
  [
    'values as a browser tidies them',
    '<input type=range name=a max=5><input type=color name=b><input type=number name=c value=x><input type=email name=d value=" e ">',
    'a=3&b=%23000000&c=&d=e',
  ],
  ['the charset', '<input type=hidden name=_charset_>', '_charset_=UTF-8'],
])('sends %s', (_, controls, query) => {
  expect(queryOf(`<form>${controls}</form>`)).toBe(query);
});

test('the form attribute moves a control to another form', () => {
  const html =
    '<input form=f name=a><form id=f><input name=b><input form=g name=c></form><form id=g></form><input name=d>';
  expect(queryOf(html)).toBe('a=&b=');
  expect(queryOf(html, { selector: '#g' })).toBe('c=');
});

test('a form written between the rows of a table keeps its controls', () => {
  expect(queryOf('<table><form><tr><td><input name=a value=1></td></tr></form></table><input name=b>')).toBe('a=1');
});

test('fields replace, repeat, remove and add values', () => {
  const html = '<form><input name=a value=1><input name=b value=2><input name=c value=3><input name=d value=4></form>';
  expect(queryOf(html, { fields: { e: 5, b: ['x', 'y'], a: 'é', c: null } })).toBe('a=%C3%A9&b=x&b=y&d=4&e=5');
});

test('a boolean checks or clears a box, and leaves its hidden twin', () => {
  const html =
    '<form><input type=hidden name=a value=0><input type=checkbox name=a value=1><input type=checkbox name=b checked>';
  expect(queryOf(html, { fields: { a: true, b: false } })).toBe('a=0&a=1');
});

test('the form that has the fields is chosen over a search box', () => {
  const html = '<form action=/search><input name=q></form><form action=/login method=post><input name=user></form>';
  expect(submit(html, { fields: { user: 'ann' } }).getUrl()).toBe('https://shop.test/login');
  expect(submit(html, { selector: '[name=user]' }).getMethod()).toBe('POST');
  expect(() => submit(html, { fields: { password: 'x' } })).toThrow('none has a field named password');
});

test('the button that is pressed may change the action, method and encoding', () => {
  const html = `<form action=/a><button name=save></button>
    <button name=drop value=1 formaction=/b formmethod=POST formenctype=text/plain></button></form>`;
  const request = submit(html, { submit: '[name=drop]' });
  expect([request.getUrl(), request.getRequestBody()?.getBody().toString()]).toEqual([
    'https://shop.test/b',
    'drop=1\r\n',
  ]);
  expect(queryOf(html, { submit: false })).toBe('');
});

test('the action resolves against the base, except that an empty one is the page', () => {
  expect(submit('<base href=/v2/><form action="find?old=1#top"><input name=q>').getUrl()).toBe(
    'https://shop.test/v2/find?q=',
  );
  expect(submit('<base href=/v2/><form method=post>').getUrl()).toBe(PAGE);
});

test('another origin learns only the origin of the page, and plain http nothing', () => {
  const headersFor = (action: string) => submit(`<form method=post action=${action}>`).getHeaders();
  expect(headersFor('/a')).toEqual({ Referer: PAGE, Origin: 'https://shop.test' });
  expect(headersFor('https://pay.test/')).toEqual({ Referer: 'https://shop.test/', Origin: 'https://shop.test' });
  expect(headersFor('http://shop.test/')).toEqual({ Origin: 'null' });
});

test('multipart is readable by a standard parser, and the same each time', async () => {
  const html =
    '<form method=post enctype=multipart/form-data><input name=\'a"b\' value="é 100%"><input type=file name=f>';
  const body = submit(html).getRequestBody()!;
  const form = await new Response(body.getBody(), { headers: { 'content-type': body.getContentType() } }).formData();
  expect(form.get('a"b')).toBe('é 100%');
  expect(body.getBody().toString()).toContain('name="f"; filename=""');
  expect(submit(html).data).toEqual(submit(html).data);
});

test('values go in the charset of the page, or in the one that the form accepts', () => {
  const inGbk = (attributes: string) => {
    const body = Buffer.from(`<meta charset=gb2312><form ${attributes}><input name=q></form>`);
    return formRequest(new Page(new Request(PAGE), { body }), { fields: { q: '中😀' } });
  };
  expect(inGbk('').getUrl()).toMatch(/\?q=%D6%D0%26%23128512%3B$/);
  expect(inGbk('accept-charset="bogus utf-8"').getUrl()).toMatch(/\?q=%E4%B8%AD%F0%9F%98%80$/);
  const multipart = inGbk('method=post enctype=multipart/form-data').getRequestBody()!.getBody();
  expect(multipart.toString('latin1')).toContain('\r\n\xd6\xd0&#128512;\r\n');
});

test.each<[string, FormOptions, string]>([
  ['<p>', {}, 'it has none'],
  ['<form>', { selector: '#login' }, '"#login" matches no form'],
  ['<form><button disabled>', { submit: 'button' }, 'enabled submit buttons'],
  ['<form action="javascript:go()">', {}, 'not an http or https URL'],
  ['<form><input name=key>', { fields: { key: undefined as never } }, '"key" is undefined'],
])('%s with %j is refused', (html, options, reason) => {
  expect(() => submit(html, options)).toThrow(reason);
});

test('a login posts to the URL that it has just fetched, and comes back to it with the cookie', async () => {
  const server = await serve(({ method, body, headers }) => {
    if (method === 'POST')
      return body === 'token=t&user=ann' ? redirectTo('/', 302, { 'set-cookie': 'user=ann' }) : 403;
    return headers.cookie
      ? '<h1>Hello</h1>'
      : '<form method=post><input type=hidden name=token value=t><input name=user>';
  });
  const spider = Spider.create({
    process(page) {
      if (page.getHtml().css('form').match()) page.addTargetRequest(formRequest(page, { fields: { user: 'ann' } }));
      else page.putField('greeting', page.getHtml().css('h1', 'text'));
    },
  });
  const greetings = [];
  for await (const item of spider.addUrl(server.url).items()) greetings.push(item.get('greeting'));
  expect(greetings).toEqual(['Hello']);
});
