import { isIP } from "node:net";

const WINDOW_MS = 60_000;

/** Counts each address's requests in fixed windows. When the table is full, its oldest window is forgotten. */
export class RateLimit {
  #windows = new Map<string, { ends: number; count: number }>(); // a Map keeps them oldest first
  #limit: number;
  #capacity: number;

  constructor(limit: number, capacity = 50_000) {
    this.#limit = limit;
    this.#capacity = capacity;
  }

  /** Counts a request. Returns the seconds that its sender must wait, or 0 if it may pass. */
  wait(address: string, now = performance.now()): number {
    for (const [oldest, { ends }] of this.#windows) {
      const needsRoom = this.#windows.size >= this.#capacity && !this.#windows.has(address);
      if (ends > now && !needsRoom) break;
      this.#windows.delete(oldest);
    }
    const window = this.#windows.get(address) ?? { ends: now + WINDOW_MS, count: 0 };
    this.#windows.set(address, window);
    return ++window.count > this.#limit ? Math.ceil((window.ends - now) / 1000) : 0;
  }
}

/** Each trusted proxy appends the address that it saw; whatever stands before those is the client's own claim. */
export function senderOf(request: Request, peer: string, trustedProxies: number): string {
  const hops = [...(request.headers.get("x-forwarded-for")?.split(",") ?? []), peer];
  const address = hops.at(-1 - trustedProxies)?.trim() ?? "";
  return isIP(address) ? address : peer;
}
