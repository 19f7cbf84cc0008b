import { FatalError, PageError, SkipError } from '../../core/errors.js';
import { messageOf, SilklineError } from '../../base/errors.js';

/** Every way in which a download fails, and whether another attempt could succeed. */
const RETRYABLE = {
  ABORTED: false,
  BAD_ENCODING: true,
  BAD_REQUEST: false,
  BAD_RESPONSE: true,
  CONNECTION_FAILED: true,
  CONNECTION_REFUSED: true,
  CONNECTION_RESET: true,
  DNS_FAILED: true,
  PROXY_FAILED: true,
  SAVE_FAILED: false,
  TIMEOUT: true,
  TLS_FAILED: false,
  TOO_LARGE: false,
  TUNNEL_FAILED: true,
};

type FaultCode = keyof typeof RETRYABLE;

/** A failure in code that doesn't know which URL it works for. */
export class Fault extends SilklineError {
  declare readonly code: FaultCode;

  constructor(code: FaultCode, problem: string, cause?: unknown) {
    super(code, cause === undefined ? problem : `${problem} (${firstLineOf(cause)})`, { cause });
  }
}

export function tooLarge(limit: number, setter: 'setMaxPageSize' | 'setMaxFileSize'): Fault {
  return new Fault('TOO_LARGE', `the body is larger than ${limit} bytes; site.${setter} raises the limit`);
}

export function timedOut(timeOut: number): Fault {
  return new Fault('TIMEOUT', `timed out after ${timeOut} ms; site.setTimeOut raises the limit`);
}

/** What a downloader throws for anything that went wrong on the way to `url`. `unsent` is as for a `PageError`. */
export function downloadError(url: string, error: unknown, unsent = false): PageError | SkipError | FatalError {
  if (error instanceof FatalError) return error;
  if (error instanceof SkipError) return new SkipError(error.reason, `${url}: ${error.message}`);
  const { code, message, cause } = error instanceof Fault ? error : faultOf(error);
  return new PageError(code, url, message, {
    retryable: RETRYABLE[code],
    unsent,
    ...(cause !== undefined && { cause }),
  });
}

/** The code of an error from Node or undici; empty if it has none. */
export function codeOf(error: unknown): string {
  return String((error as { code?: string } | undefined)?.code ?? '');
}

/** Messages from OpenSSL and from the browser run over several lines. */
export function firstLineOf(error: unknown): string {
  return messageOf(error).split('\n', 1)[0];
}

function faultOf(error: unknown): Fault {
  switch (codeOf(error)) {
    case 'ECONNREFUSED':
      return new Fault('CONNECTION_REFUSED', 'the connection was refused', error);
    case 'ECONNRESET':
    case 'EPIPE':
    case 'UND_ERR_SOCKET':
    case 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH':
      return new Fault('CONNECTION_RESET', 'the connection was closed before the whole answer had come', error);
    case 'UND_ERR_INVALID_ARG':
    case 'UND_ERR_NOT_SUPPORTED':
    case 'UND_ERR_REQ_CONTENT_LENGTH_MISMATCH':
      return new Fault('BAD_REQUEST', 'the request cannot be sent as it is', error);
    default:
      return (error as Error | undefined)?.name === 'HTTPParserError'
        ? new Fault('BAD_RESPONSE', 'the answer is not valid HTTP', error)
        : new Fault('CONNECTION_FAILED', 'the connection failed', error);
  }
}
