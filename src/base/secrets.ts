/** A port that a query or fragment follows is no password, and nor is the example in our own advice. */
const PASSWORD = /(:\/\/?[^\s/:]*:)(?!\d+[?#]|password@host\b)[^\s/]+@/g;
/** Some services take a token in place of a user name. */
const TOKEN_AS_USER = /(https?:\/\/)[^\s/:?#@]+:?@/gi;
const SECRET_NAME =
  '(?!(?:next|page|continuation)[\\w-]{0,12}token)(?:[\\w.-]{0,40}(?:token|secret|passw(?:or)?d|signature|credential|(?:api|access|auth|private)[_-]?key|sessid|session[_-]?id)|key|sig|auth|authorization|session|pwd|pass|jwt|sid)';
const SECRET_PARAMETER = new RegExp(`([?&;#]${SECRET_NAME}=)(?:(?![:,)]{1,2}(?:\\s|$))[^\\s&#"'<>])+`, 'gi');
/** In a URL that is itself a parameter, as after a redirect to a login. */
const ENCODED_PARAMETER = new RegExp(`(%(?:3F|26)${SECRET_NAME}%3D)(?:(?!%26|[:,)]{1,2}(?:\\s|$))[^\\s&#"'<>])+`, 'gi');
/** As in `host=db password=x`. */
const SECRET_KEYWORD = /((?:^|[\s"'])password=)(?:'[^'\n]{0,200}'|[^\s"']+)/gi;

/** Hides the passwords of URLs, and the values of parameters such as `token`, in text that people will see. */
export function maskSecrets(text: string): string {
  return text
    .replace(PASSWORD, '$1***@')
    .replace(TOKEN_AS_USER, '$1***@')
    .replace(SECRET_PARAMETER, '$1***')
    .replace(ENCODED_PARAMETER, '$1***')
    .replace(SECRET_KEYWORD, '$1***');
}
