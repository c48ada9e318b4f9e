/** Repeats `work`, skipping a turn while the last is under way. Returns the function that stops it. */
export function every(ms: number, work: () => Promise<unknown>, onError = (_error: unknown): void => {}): () => void {
  let busy = false;
  const timer = setInterval(() => {
    if (busy) return;
    busy = true;
    void work()
      .catch(onError)
      .finally(() => (busy = false));
  }, ms);
  return () => clearInterval(timer);
}
