import { Cell } from './cell.js';

// A release outside the window may never be reported.
const LONGEST_PRESS_MS = 3000;

/** What a screen reader is to say. */
export const announcement = new Cell('');

/** Something that went wrong after its page or dialog was left. */
export const lateNews = new Cell('');

let press: Promise<void> | undefined;

/** Resolves once no press is under way, so that what is pressed is still there at the release. */
export const handIsOff = async (): Promise<void> => press;

export function watchPresses(): void {
  addEventListener('pointerdown', () => {
    const released = new AbortController();
    const own = (press = new Promise((resolve) => {
      const end = (): void => {
        released.abort();
        if (press === own) press = undefined;
        // The click comes after the release.
        setTimeout(resolve);
      };
      for (const name of ['pointerup', 'pointercancel']) addEventListener(name, end, { signal: released.signal });
      setTimeout(end, LONGEST_PRESS_MS);
    }));
  });
}

/** When what has the focus goes, the nearest thing around it takes over. That is never a button, which Enter would press. */
export function keepFocus(): void {
  let around: HTMLElement[] = [];
  addEventListener('focusin', (event) => {
    around = event.composedPath().filter((each) => each instanceof HTMLElement);
  });
  new MutationObserver(() => {
    if (around[0]?.isConnected !== false || document.activeElement !== document.body) return;
    const heir =
      around.find((each) => each.isConnected && each.closest('main, dialog')) ?? document.querySelector('main');
    if (heir && !heir.hasAttribute('tabindex')) heir.tabIndex = -1;
    heir?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
