import { withoutEndingSlashes } from '../../base/http.js';
import type { Config } from '../config/schema.js';

interface Provider {
  host: RegExp;
  /** The names under `upstreams` that stand for it. */
  name: RegExp;
  variables: string[];
  /** What its SDKs expect at the end of the base URL. */
  suffix?: string;
  /** Setting its variable makes some applications switch to it, so that is never done on a guess. */
  onlyIfKnown?: boolean;
}

const ADDRESS_NAME = /^(?!SISKIN_|\w*UPSTREAM)\w*(URLS?|URI|BASE|BASE_?PATH|ENDPOINT|HOST)(_\w+)?$/i;

const OPENAI: Provider = {
  host: /^api\.openai\.com$/,
  name: /openai/i,
  variables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE', 'OPENAI_API_BASE_URL'],
  suffix: '/v1',
};

const ANTHROPIC: Provider = {
  host: /^api\.anthropic\.com$/,
  name: /anthropic|claude/i,
  variables: ['ANTHROPIC_BASE_URL'],
};

const OLLAMA: Provider = { host: /(^|\.)ollama(\.|$)/, name: /ollama/i, variables: ['OLLAMA_HOST', 'OLLAMA_BASE_URL'] };

const PROVIDERS: readonly Provider[] = [
  { host: /\.azure\.com$/, name: /azure/i, variables: ['AZURE_OPENAI_ENDPOINT'], onlyIfKnown: true },
  OPENAI,
  ANTHROPIC,
  { host: /^generativelanguage\.googleapis\.com$/, name: /gemini|google/i, variables: ['GOOGLE_GEMINI_BASE_URL'] },
  { host: /aiplatform\.googleapis\.com$/, name: /vertex/i, variables: ['GOOGLE_VERTEX_BASE_URL'], onlyIfKnown: true },
  {
    host: /(^|\.)bedrock-runtime[.-]/,
    name: /bedrock|aws/i,
    variables: ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME', 'ANTHROPIC_BEDROCK_BASE_URL'],
  },
  OLLAMA,
];

/**
 * The variables that send an application's model requests to the proxy. A known provider gets its own alone, so that
 * no other provider's key is sent to it. A value in `env` that leads to the upstream keeps the rest of its path.
 */
export function baseUrlVariables(
  { upstream, upstreams = {}, app }: Pick<Config, 'upstream' | 'upstreams' | 'app'>,
  proxyUrl: string,
  env: NodeJS.ProcessEnv = {},
): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [name, { url }] of Object.entries(upstream ? { '': upstream } : upstreams)) {
    const [from, to] = [withoutEndingSlashes(url), name ? `${proxyUrl}/${name}` : proxyUrl];
    const hasVersion = /\/v\d\w*(\/openai)?$/.test(from);
    // Whatever an application calls its variable, a value that leads to the upstream shows what it is for.
    for (const [variable, value = ''] of Object.entries(env))
      if (ADDRESS_NAME.test(variable) && `${value}/`.startsWith(`${from}/`))
        variables[variable] ??= to + withoutEndingSlashes(value.slice(from.length));
    for (const provider of providersAt(name, from)) {
      // Anthropic's own SDK adds /v1 to its base URL, and the Vercel AI SDK does not.
      const suffix = provider === ANTHROPIC && app?.preset === 'vercel' ? '/v1' : (provider.suffix ?? '');
      for (const variable of provider.variables) variables[variable] ??= to + (hasVersion ? '' : suffix);
    }
  }
  return { ...variables, SISKIN_PROXY_URL: proxyUrl };
}

export const assignmentsOf = (variables: Record<string, string>): string =>
  Object.entries(variables)
    .map(([name, value]) => `${name}=${value}`)
    .join('\n');

function providersAt(name: string, url: string): readonly Provider[] {
  const { hostname, pathname } = new URL(url);
  // Other providers serve OpenAI's format under such a path.
  if (/\/openai(\/v1)?$/.test(pathname)) return [OPENAI];
  const known = PROVIDERS.find(({ host }) => host.test(hostname)) ?? PROVIDERS.find((each) => each.name.test(name));
  // Ollama serves other providers' formats too.
  if (known && (name || known !== OLLAMA)) return [known];
  // A gateway or a local server may speak any format.
  return name ? [] : PROVIDERS.filter(({ onlyIfKnown }) => !onlyIfKnown);
}
