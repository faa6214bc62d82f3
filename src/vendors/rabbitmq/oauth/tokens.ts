import { messageOf } from '../../../model/failure.ts';
import { pause } from '../../../model/waiting.ts';
import type { RabbitSettings } from '../config.ts';
import { Provider } from './provider.ts';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;
/** The broker counts whole seconds, and a request takes a moment to arrive. */
const MARGIN_MS = 1500;
/** Some providers charge for each token, so a broker that refuses them all gets no more than one in this time. */
const REFUSED_TOKEN_MS = 60_000;

/**
 * One broker's access token, shared by all its nodes and connections. It is renewed at half its life, so the provider
 * can be away for the other half. Nothing is fetched while nobody asks.
 */
export class AccessTokens {
  readonly #provider: Pick<Provider, 'grant'>;
  readonly #closing = new AbortController();
  #held: { token: string; askedAt: number; expiresAt: number } | null = null;
  /** The latest try. Once it has settled, it stands until `#renewAt`. */
  #renewal: Promise<string> | null = null;
  #isRenewing = false;
  #renewAt = 0;
  /** Since the last token. */
  #failures: { count: number; latest: unknown } | null = null;

  constructor(provider: Pick<Provider, 'grant'>) {
    this.#provider = provider;
  }

  /** Waits for the provider only if no valid token is at hand. */
  async current(): Promise<string> {
    const renewal = this.#renewIfDue();
    return this.#held && Date.now() < this.#held.expiresAt ? this.#held.token : renewal;
  }

  /** Each token after this one, until the signal. */
  async *after(token: string, stop: AbortSignal): AsyncGenerator<string> {
    const isOver = (): boolean => stop.aborted || this.#closing.signal.aborted;
    for (let last = token; !isOver(); ) {
      const next = await this.#renewIfDue().catch(() => this.#held?.token ?? last);
      if (next !== last && !isOver()) yield next;
      last = next;
      await pause(this.#renewAt - Date.now(), stop);
    }
  }

  /** The next one may do, as after the provider has changed its keys. */
  refused(token: string): void {
    if (this.#held?.token !== token || this.#failures) return;
    this.#renewAt = Math.min(this.#renewAt, this.#held.askedAt + REFUSED_TOKEN_MS);
  }

  /** Why the token at hand may be the last, or null. */
  trouble(): string | null {
    if (!this.#held || !this.#failures) return null;
    const until = new Date(this.#held.expiresAt).toISOString();
    return `The access token lasts until ${until}, and cannot be renewed. ${messageOf(this.#failures.latest)}`;
  }

  close(): void {
    this.#closing.abort();
  }

  #renewIfDue(): Promise<string> {
    if (!this.#renewal || (!this.#isRenewing && Date.now() >= this.#renewAt)) {
      this.#renewal = this.#renew();
      // Nobody waits for it while the old token is valid.
      this.#renewal.catch(() => {});
    }
    return this.#renewal;
  }

  async #renew(): Promise<string> {
    const askedAt = Date.now();
    this.#isRenewing = true;
    try {
      const { token, lifetimeMs } = await this.#provider.grant(this.#closing.signal);
      this.#held = { token, askedAt, expiresAt: askedAt + lifetimeMs - MARGIN_MS };
      this.#renewAt = Math.max(askedAt + lifetimeMs / 2, Date.now() + FIRST_RETRY_MS);
      this.#failures = null;
      return token;
    } catch (error) {
      const count = (this.#failures?.count ?? 0) + 1;
      this.#failures = { count, latest: error };
      const waitMs = Math.min(FIRST_RETRY_MS * 2 ** (count - 1), LONGEST_RETRY_MS);
      // The tries come closer again towards the token's end, so that a provider that is back in time is not missed.
      const leftMs = (this.#held?.expiresAt ?? 0) - Date.now();
      this.#renewAt = Date.now() + Math.min(waitMs, leftMs > 0 ? Math.max(leftMs / 2, FIRST_RETRY_MS) : Infinity);
      throw error;
    } finally {
      this.#isRenewing = false;
    }
  }
}

export function tokensFor(settings: RabbitSettings): AccessTokens | undefined {
  return settings.oauth && new AccessTokens(new Provider(settings.oauth, settings));
}
