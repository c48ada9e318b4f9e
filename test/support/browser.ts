import { execFileSync } from 'node:child_process';
import { chromium, type Browser } from 'playwright-core';
import type { Test } from 'tap';

/** How long a person holds a button down. */
const PRESS_MS = 100;
const PATIENCE_MS = 60_000;

export const PHONE = { width: 390, height: 844 };

/** The `chromium` on PATH. Playwright downloads no browser of its own. */
export function launchChromium(): Promise<Browser> {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath });
}

export async function startChromium(t: Test): Promise<Browser> {
  const browser = await launchChromium();
  t.teardown(() => browser.close());
  return browser;
}

/** A tab, with what a reader does in it. A script error or a broken content security policy fails the test. */
export async function openTab(t: Test, browser: Browser, viewport = { width: 1280, height: 720 }) {
  const page = await browser.newPage({ viewport });
  t.teardown(() => page.close());
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('pageerror', ({ message }) => t.fail(message));
  page.on('console', (line) => /Content.Security|Trusted/i.test(line.text()) && t.fail(line.text()));
  const control = (role: 'button' | 'link', name: string | RegExp) =>
    page.getByRole(role, { name, exact: true }).first();
  return {
    page,
    control,
    /** With Enter. */
    press: (role: 'button' | 'link', name: string | RegExp) => control(role, name).press('Enter'),
    /** With the mouse, as slowly as a person. */
    click: (role: 'button' | 'link', name: string | RegExp) => control(role, name).click({ delay: PRESS_MS }),
    /** Playwright counts words for screen readers as visible, and those can come before what they tell of is drawn. */
    sees: (text: string | RegExp) =>
      page.getByText(text).and(page.locator(':not(.unseen)')).filter({ visible: true }).first().waitFor(),
    textsOf: (selector: string) => page.locator(selector).allTextContents(),
    /** The tag and the text of what has the focus. */
    focused: () => page.evaluate<string>('`${document.activeElement.tagName} ${document.activeElement.textContent}`'),
    /** How far the page scrolls sideways. */
    overflow: () => page.evaluate<number>('document.documentElement.scrollWidth - innerWidth'),
  };
}
