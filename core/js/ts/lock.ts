// Two imports at once would each find the same messages missing, so calls that change anything take turns.

let lastTurn: Promise<unknown> = Promise.resolve();

/** @internal Resolves with the function that ends the turn. A browser's lock covers other tabs too. */
export function takeTurn(signal: AbortSignal | undefined): Promise<() => void> {
  return new Promise((begin, reject) => {
    const hold = () => new Promise<void>((end) => begin(end));
    const locks = globalThis.navigator?.locks;
    if (locks && globalThis.origin !== "null") {
      locks.request("memferry import", { signal }, hold).catch(reject);
      return;
    }
    signal?.throwIfAborted();
    const leave = () => reject(signal?.reason);
    signal?.addEventListener("abort", leave);
    lastTurn = lastTurn.then(() => {
      signal?.removeEventListener("abort", leave);
      return signal?.aborted ? undefined : hold();
    });
  });
}
