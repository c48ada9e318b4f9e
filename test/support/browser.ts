import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

/** The `chromium` on PATH. Playwright downloads no browser of its own. */
export function launchChromium() {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath });
}
