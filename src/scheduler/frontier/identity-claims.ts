/** A pending request's right to deliver the one page of an identity. All three are keys. */
export type IdentityClaim = [identity: string, page: string, request: string];

/**
 * Identities that are claimed and not yet delivered. A claim lasts until its request ends, through retries and crashes:
 * a database may hold the page's rows already, and only the same page replaces those.
 */
export class IdentityClaims {
  readonly #byIdentity = new Map<string, IdentityClaim>();
  readonly #byRequest = new Map<string, IdentityClaim>();

  /** False if another page has the identity. */
  take(claim: IdentityClaim): boolean {
    const [identity, page, request] = claim;
    const held = this.#byIdentity.get(identity);
    if (held && held[1] !== page) return false;
    if (held) this.release(held[2]);
    this.release(request);
    this.#byIdentity.set(identity, claim);
    this.#byRequest.set(request, claim);
    return true;
  }

  /** Ends a request's claim, and returns the identity that it had. */
  release(request: string): string | undefined {
    const identity = this.#byRequest.get(request)?.[0];
    if (identity === undefined) return undefined;
    this.#byRequest.delete(request);
    this.#byIdentity.delete(identity);
    return identity;
  }

  all(): IdentityClaim[] {
    return [...this.#byRequest.values()];
  }
}
