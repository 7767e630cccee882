/** Runs `next` at once on a plain result, and later on a promised one. */
export function whenReady<T>(
  produce: () => T | PromiseLike<T>,
  next: (value: T) => void,
  failed: (thrown: unknown) => void,
): void {
  try {
    const result = produce();
    if (typeof (result as Partial<PromiseLike<T>> | null | undefined)?.then === "function") {
      Promise.resolve(result).then(next).catch(failed);
    } else {
      next(result as T);
    }
  } catch (thrown) {
    failed(thrown);
  }
}
