import { type DefaultTreeAdapterTypes, html, parse } from 'parse5';
import { detach } from '../../../base/detach.js';

export interface Doctype {
  name: string;
  publicId: string;
  systemId: string;
  mode: html.DOCUMENT_MODE;
}

const USUAL: Doctype = { name: 'html', publicId: '', systemId: '', mode: html.DOCUMENT_MODE.NO_QUIRKS };

let last: { markup: string; doctype: Doctype } | undefined;

/** Any doctype but the usual one is intricate, so parse5 reads it. A site's pages mostly share one. */
export function doctypeOf(written: string): Doctype {
  if (/^<!doctype html>$/i.test(written)) return USUAL;
  if (last?.markup !== written) {
    const markup = detach(written);
    const { mode, childNodes } = parse(markup);
    const { name, publicId, systemId } = childNodes[0] as DefaultTreeAdapterTypes.DocumentType;
    last = { markup, doctype: { name, publicId, systemId, mode } };
  }
  return last.doctype;
}
