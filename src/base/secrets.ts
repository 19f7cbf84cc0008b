const PASSWORD = /(:\/\/?[^\s/:]*:)[^\s/]*@/g;
const SECRET_PARAMETER =
  /((?:[?&;]|&amp;)(?:[\w.-]{0,40}(?:token|secret|passw(?:or)?d|signature|credential|api[_-]?key|access[_-]?key|sessid|session[_-]?id)|key|sig|auth|authorization|pwd|pass|jwt|sid)=)(?:(?!:\s)[^\s&#"'<>])+/gi;

/** Hides the passwords of URLs, and the values of parameters such as `token`, in text that people will see. */
export function maskSecrets(text: string): string {
  return text.replace(PASSWORD, '$1***@').replace(SECRET_PARAMETER, '$1***');
}
