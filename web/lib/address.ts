import { Cell } from './cell.js';

export interface Address {
  hash: string;
  /** Counts the reader's moves. Typing in a filter changes the hash, and is no move. */
  visit: number;
}

/** What a page is given. */
export interface PageProps {
  id: string;
  query: Record<string, string | undefined>;
}

/** Where a reader was on a page. */
interface Place {
  top: number;
  /** The indexes of the open disclosures. */
  open: number[];
  link: string | null;
}

export const address = new Cell<Address>({ hash: location.hash, visit: 0 });

const places = new Map<string, Place>();
let isReturning = false;
let settled = -1;

const main = (): HTMLElement | null => document.querySelector('main');
const disclosures = (): HTMLDetailsElement[] => [...document.querySelectorAll<HTMLDetailsElement>('main details')];
const keyOf = (hash: string): string => hash.replace(/^#?\/?/, '');

export function followAddress(): void {
  history.scrollRestoration = 'manual';
  history.replaceState('seen', '');
  addEventListener('hashchange', () => {
    const { hash, visit } = address.value;
    const focused = document.activeElement;
    const open = disclosures().flatMap((each, index) => (each.open ? index : []));
    const link = main()?.contains(focused) ? (focused?.getAttribute('href') ?? null) : null;
    if (settled === visit) places.set(keyOf(hash), { top: scrollY, open, link });
    // Only an entry that Back or Forward leads to has been seen before.
    isReturning ||= history.state === 'seen';
    history.replaceState('seen', '');
    address.set({ hash: location.hash, visit: visit + 1 });
  });
}

/** The next move is one back to a page that the reader has left. */
export const expectReturn = (): void => void (isReturning = true);

export function amendAddress(hash: string): void {
  history.replaceState('seen', '', hash);
  address.set({ ...address.value, hash: location.hash });
}

/** Once a visit's page is drawn, puts the reader where they left it, or else at its top. */
export function arrive(): void {
  const { hash, visit } = address.value;
  if (settled === visit) return;
  const place = isReturning ? places.get(keyOf(hash)) : undefined;
  [settled, isReturning] = [visit, false];
  // A filter stays under the hand that uses it, and a page that has just loaded leaves Tab to start at its top.
  if (visit === 0 || (!place && document.activeElement?.closest('.filters, dialog'))) return;
  if (place) for (const [index, each] of disclosures().entries()) each.open = place.open.includes(index);
  const anchors = [...document.querySelectorAll<HTMLElement>('main a[href]:not([tabindex])')];
  (anchors.find((each) => each.getAttribute('href') === place?.link) ?? main())?.focus({ preventScroll: true });
  scrollTo(0, place?.top ?? 0);
}
