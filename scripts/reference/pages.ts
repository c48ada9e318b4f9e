import { format, resolveConfig } from 'prettier';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { configSchema } from '../../src/adapters/config/schema.js';
import { createProgram } from '../../src/cli/main.js';
import { commandsPage } from './commands.js';
import { configurationPage } from './configuration.js';
import { keysOf } from './keys.js';
import { troubleshootingPage } from './troubleshooting.js';

/** The text of each generated page, by its absolute path. */
export async function referencePages(): Promise<Map<string, string>> {
  const drafts = [
    ['commands', 'src/cli/commands', commandsPage(createProgram())],
    ['configuration', 'src/adapters/config/sections', configurationPage(keysOf(configSchema))],
    ['troubleshooting', 'src/core/fault', troubleshootingPage()],
  ];
  const pages = new Map<string, string>();
  for (const [name, source, draft] of drafts) {
    const path = packagePath(`docs/reference/${name}.md`);
    const notice = `_This page is generated from \`${source}\` by \`npm run reference\`. Do not edit it._`;
    pages.set(path, await format(`${notice}\n\n${draft}`, { ...(await resolveConfig(path)), filepath: path }));
  }
  return pages;
}
