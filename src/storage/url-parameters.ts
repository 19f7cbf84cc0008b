import { readFileSync } from 'node:fs';
import { messageOf } from '../base/errors.js';
import { UsageError } from '../core/errors.js';

type Server = 'postgres' | 'mysql';

/** What a URL asks of TLS. `verify` is how much of the server's certificate is checked. */
export interface Tls {
  verify: 'nothing' | 'chain' | 'identity';
  /** Paths of PEM files. */
  files: { ca?: string; cert?: string; key?: string };
  passphrase?: string;
}

/** The parameters that each driver honours, apart from those of TLS. */
const DRIVER_PARAMETERS: Record<Server, string> = {
  postgres: `host port user password options application_name fallback_application_name connect_timeout
    statement_timeout lock_timeout idle_in_transaction_session_timeout query_timeout client_encoding sslnegotiation`,
  mysql: `socketPath compress connectTimeout connectAttributes enableKeepAlive keepAliveInitialDelay maxAllowedPacket
    allowPublicKeyRetrieval serverPublicKey enableCleartextPlugin insecureAuth password2 password3 multipleStatements
    dateStrings decimalNumbers bigNumberStrings jsonStrings`,
};
/** Settings that the driver fixes, which a URL may therefore only repeat. */
const FIXED: Record<Server, RegExp> = {
  postgres: /^channel_binding=(?:disable|prefer)$/,
  mysql: /^(?:charset=utf8mb4\w*|timezone=Z|supportBigNumbers=true)$/i,
};
/** By name in lower case, without hyphens and underscores. */
const TLS_PARAMETERS = new Map<string, 'mode' | 'ca' | 'cert' | 'key' | 'passphrase' | 'libpq'>([
  ['ssl', 'mode'],
  ['sslmode', 'mode'],
  ['sslca', 'ca'],
  ['sslrootcert', 'ca'],
  ['sslcert', 'cert'],
  ['sslkey', 'key'],
  ['sslpassword', 'passphrase'],
  ['uselibpqcompat', 'libpq'],
]);

/**
 * Takes the TLS parameters off a URL, in the spelling of either database, and refuses any other that its driver would
 * ignore. The result is false for no TLS, and undefined if the URL leaves that to the driver.
 */
export function takeTls(url: URL, server: Server): Tls | false | undefined {
  const given: Partial<Record<string, string>> = {};
  const known = DRIVER_PARAMETERS[server].split(/\s+/);
  for (const [name, value] of Array.from(url.searchParams)) {
    // mysql2 itself reads a JSON object, or the name of a profile.
    const isForMysql2 = server === 'mysql' && name === 'ssl' && /^(?:\{|Amazon RDS$)/.test(value);
    if (isForMysql2 || known.includes(name) || FIXED[server].test(`${name}=${value}`)) continue;
    const setting = TLS_PARAMETERS.get(bare(name));
    if (!setting) throw notUnderstood(name, known);
    // `ssl=true` only turns TLS on, so a mode beside it says how.
    if (bare(name) === 'ssl' && /^(?:true|1)$/i.test(value)) given.on = value;
    else if ((given[setting] ??= value) !== value) throw contradiction(name);
    url.searchParams.delete(name);
  }
  const { mode, on, ca, cert, key, passphrase, libpq } = given;
  if ((mode ?? on ?? ca ?? cert ?? key) === undefined) return undefined;
  if (url.searchParams.has('ssl')) throw contradiction('ssl');
  const verify = verificationOf(mode ?? 'verify-full', server === 'mysql' || libpq === 'true', ca !== undefined);
  if (!verify && on) throw contradiction('ssl');
  return verify && { verify, files: { ca, cert, key }, passphrase };
}

/** The options of `tls.connect`, with the files read. Each driver has its own way to check the server's name. */
export function tlsOptionsOf({ verify, files, passphrase }: Tls): { rejectUnauthorized: boolean; passphrase?: string } {
  const read = ([name, path]: [string, string | undefined]): [string, string][] => {
    try {
      // To PostgreSQL, the root certificate "system" stands for the usual authorities.
      return path === undefined || path === 'system' ? [] : [[name, readFileSync(path, 'utf8')]];
    } catch (cause) {
      throw new Error(`its TLS ${name} file cannot be read (${messageOf(cause)})`, { cause });
    }
  };
  const pems = Object.fromEntries(Object.entries(files).flatMap(read));
  return { ...pems, passphrase, rejectUnauthorized: verify !== 'nothing' };
}

/** No mode falls back to plain text. `require` checks everything in pg, and nothing in MySQL's and libpq's clients. */
function verificationOf(mode: string, requireTrustsAny: boolean, hasCa: boolean): Tls['verify'] | false {
  const word = bare(mode);
  if (/^(?:disabled?|false|0)$/.test(word)) return false;
  if (word === 'noverify') return 'nothing';
  if (word === 'verifyfull' || word === 'verifyidentity') return 'identity';
  // Any site can get a certificate from a public authority, so the chain alone proves something only for one's own.
  if (word === 'verifyca') return hasCa ? 'chain' : 'identity';
  if (/^(?:required?|prefer(?:red)?|allow)$/.test(word))
    return requireTrustsAny ? (hasCa ? 'chain' : 'nothing') : 'identity';
  throw new UsageError(
    'the TLS mode of the database URL must be disable, no-verify, require, verify-ca or verify-full',
  );
}

function bare(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '');
}

function contradiction(name: string): UsageError {
  return new UsageError(`the parameter ${name} of the database URL contradicts another; give one of them`);
}

/** The value is never shown, and the name only if it looks like one, since either may be part of a password. */
function notUnderstood(name: string, known: string[]): UsageError {
  const which = /^[a-z][a-z_.-]*$/i.test(name) ? `the parameter "${name}"` : 'a parameter';
  const names = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslpassword', ...known].join(', ');
  return new UsageError(`${which} of the database URL cannot be honoured; remove it, or use one of ${names}`);
}
