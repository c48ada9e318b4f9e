import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fill } from '../../../base/template.js';
import type { Config } from '../../../adapters/config/schema.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { baseUrlVariables } from '../../../adapters/upstream/base-urls.js';
import { withLoopbackExempt } from '../../../adapters/upstream/egress.js';
import { asTexts, messageFrom, type TemplateValues } from '../app/request.js';
import type { Invocation } from './process.js';

/** How one turn is run. `values` has the conversation's `base_url`. */
export function invocationOf(
  config: Config,
  app: AppConfig,
  words: readonly string[],
  cwd: string,
  values: TemplateValues,
): Invocation {
  const texts = asTexts(values);
  const endOfOptions = words.includes('--') ? words.indexOf('--') : Infinity;
  const [program = '', ...args] = words.map((word, index) => {
    const filled = fill(word, texts);
    // A task that starts with a dash would be taken for an option.
    return word.startsWith('{') && filled.startsWith('-') && index < endOfOptions ? ` ${filled}` : filled;
  });
  const places = [cwd, resolve(config.directory, app.cwd ?? ''), config.directory].map((each) =>
    resolve(each, program),
  );
  return {
    program: (program.includes('/') && places.find((path) => existsSync(path))) || program,
    args,
    cwd,
    env: { ...environmentOf(config, app, texts), PWD: cwd },
    stdin: app.stdin === undefined ? undefined : messageFrom(app.stdin, values),
  };
}

function environmentOf(config: Config, app: AppConfig, texts: Map<string, string>): NodeJS.ProcessEnv {
  // The admin token is among Siskin's own variables, and an attacked agent must not hold it.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('SISKIN_'));
  const own = Object.entries(app.env).map(([name, value]) => [name, fill(value, texts)] as const);
  const env = withLoopbackExempt(Object.fromEntries([...inherited, ...own]));
  // A provider's variable that is set to a fixed address would take the conversation past Siskin.
  const tied = own.filter(([name]) => app.env[name]?.includes('{base_url}'));
  return { ...env, ...baseUrlVariables(config, texts.get('base_url') ?? '', env), ...Object.fromEntries(tied) };
}
