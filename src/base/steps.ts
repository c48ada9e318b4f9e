/** Work that can be broken off wherever it yields. Its caller decides whether to let other work in between. */
export type Steps<T> = Generator<void, T, void>;

const ITEMS_IN_A_STEP = 100;

/** As `items.map`. */
export function* mapInSteps<T, R>(
  items: readonly T[],
  each: (item: T, index: number) => R,
  inAStep = ITEMS_IN_A_STEP,
): Steps<R[]> {
  const results: R[] = [];
  for (const item of items) {
    if (results.push(each(item, results.length)) % inAStep === 0) yield;
  }
  return results;
}

/** As `items.flatMap`. */
export function* flatMapInSteps<T, R>(items: readonly T[], each: (item: T) => R | readonly R[]): Steps<R[]> {
  return (yield* mapInSteps(items, each)).flatMap((result) => result);
}

/** As `items.find`. */
export function* findInSteps<T>(items: readonly T[], isWanted: (item: T) => boolean): Steps<T | undefined> {
  for (const [index, item] of items.entries()) {
    if (isWanted(item)) return item;
    if ((index + 1) % ITEMS_IN_A_STEP === 0) yield;
  }
  return undefined;
}

/** For work that cannot be divided. */
export function* oneStep<T>(work: () => T): Steps<T> {
  yield;
  return work();
}

/** Takes every step now. */
export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
