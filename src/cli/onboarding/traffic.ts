import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors.js';
import { publicUrl } from '../../base/redact.js';
import { counted, stringOf } from '../../base/values.js';
import { appSection } from '../../adapters/config/sections/app.js';
import { assignmentsOf } from '../../adapters/upstream/base-urls.js';
import { createAppSource } from '../../engine/sources/app/driver.js';
import { observe } from '../../features/doctor/observations.js';
import { indent, oneLine } from '../output/terminal.js';
import { fromCommand, isAgent, type CommandOptions } from './command-traffic.js';
import { readCurl, sendCurl } from './endpoint/curl.js';
import { readHar } from './endpoint/har.js';
import { inferApp, type SeenEndpoint } from './endpoint/infer-app.js';
import type { Visit } from './endpoint/visits.js';
import { watchEndpoint } from './endpoint/watcher.js';
import { hold } from './hold.js';
import type { LocalSetup } from './local-setup.js';
import type { ModelWatch } from './model-watch.js';
import type { Traffic } from './traffic-kind.js';

const POLL_MS = 50;
const MOST_CONVERSATIONS = 10;

export interface TrafficOptions extends CommandOptions {
  app?: string;
  watchPort?: number;
  curl?: string[];
  har?: string;
  conversations: number;
  quietSeconds: number;
}

/** It reads any file at once, so that a fault in one is told before the application starts. */
export function trafficFor(command: readonly string[], options: TrafficOptions): Traffic {
  if (isAgent(command, options)) {
    if (options.app ?? options.curl ?? options.har)
      throw new UserError(
        '--task, --cwd, --env and {input} are for a command-line agent, and --app, --curl and --har for a server',
      );
    return fromCommand(command, options);
  }
  if (options.har) return fromHar(options.har, options.app);
  if (options.curl) return fromCurl(options.curl, options.app);
  return { url: options.app, gather: (setup, models) => fromPerson(setup, models, options) };
}

const originOf = (url: string): string => new URL(url.replace(/^ws/i, 'http')).origin;

/** The same requests, at the instance that `--app` names. */
function movedTo<T extends Pick<Visit, 'url' | 'headers'>>(requests: T[], from: string, app: string | undefined): T[] {
  if (!app) return requests;
  if (!URL.canParse(app)) throw new UserError('--app must be a URL');
  const moved = (url: string): string =>
    `${url}/`.startsWith(`${from}/`) ? originOf(app) + url.slice(from.length) : url;
  return requests.map(({ url, headers, ...rest }) => ({
    ...rest,
    url: moved(url),
    headers: { ...headers, ...(headers.origin && { origin: moved(headers.origin) }) },
  })) as T[];
}

function announce({ app, variables }: LocalSetup): void {
  const how = app ? 'The application was started with' : 'The application must have its base URL at Siskin';
  console.error(`${how}:\n${indent(assignmentsOf(variables))}`);
}

function fromCurl(commands: string[], app: string | undefined): Traffic {
  const given = commands.flatMap((each) => readCurl(each, process.env));
  const requests = movedTo(given, originOf(given.at(-1)?.url ?? ''), app);
  return {
    url: originOf(requests.at(-1)?.url ?? ''),
    async gather(setup, models) {
      announce(setup);
      const visits: Visit[] = [];
      for (const request of requests) {
        console.error(oneLine(`Sending ${request.method} ${publicUrl(request.url)}`));
        visits.push(await sendCurl(request, setup.sidecar.services.agent, setup.signal));
        await sleep(POLL_MS);
        await models.settle(setup.signal);
      }
      const endpoint = inferApp(visits, await models.seen());
      if (!endpoint)
        throw new UserError("--curl: no request seems to carry a user's words; give one that asks a question");
      return endpoint;
    },
  };
}

/** A HAR file has no model requests, so its conversations are held again to learn the tools and the retrieved text. */
function fromHar(file: string, url: string | undefined): Traffic {
  const visits = readHar(file);
  const recorded = inferApp(visits, []);
  const endpoint =
    recorded && url ? inferApp(movedTo(visits, originOf(stringOf(recorded.app.url)), url), []) : recorded;
  if (!endpoint)
    throw new UserError(`${file}: no request in it seems to carry a user's words; record one that asks a question`);
  const origin = originOf(stringOf(endpoint.app.url));
  return {
    url: origin,
    async gather(setup, models) {
      announce(setup);
      const conversations = endpoint.conversations.slice(0, MOST_CONVERSATIONS);
      const { data: app } = appSection.app.safeParse(endpoint.app);
      if (!app) return { ...endpoint, conversations };
      const source = createAppSource(app, [], setup.sidecar.services.agent, () => undefined);
      console.error(oneLine(`Holding its ${counted(conversations.length, 'conversation')} again, at ${origin}`));
      const inputs = conversations.map((turns) => turns.map(({ input }) => input));
      const held = await hold(inputs, (context) => source.open(context), models, setup.signal);
      for (const failure of held.failures) console.error(failure);
      return { ...endpoint, conversations: held.conversations, secrets: [...endpoint.secrets, ...held.secrets] };
    },
  };
}

/** Ends on Enter or a signal, when the command ends, or once enough conversations have been followed by quiet. */
async function fromPerson(
  setup: LocalSetup,
  models: ModelWatch,
  options: TrafficOptions,
): Promise<SeenEndpoint | undefined> {
  const { sidecar, app, signal } = setup;
  const watcher = options.app
    ? await watchEndpoint(options.app, options.watchPort ?? 0, sidecar.services.agent)
    : undefined;
  const infer = async (): Promise<SeenEndpoint | undefined> => watcher && inferApp(watcher.visits, await models.seen());
  announce(setup);
  if (watcher)
    console.error(
      `Talk to it at ${watcher.url} so that Siskin sees its endpoint too. Any page or path of it is there.`,
    );
  console.error('Watching. Hold a conversation or two with it, as a user would, then press Enter or Ctrl-C.');

  let isOver = false;
  process.stdin.once('data', () => (isOver = true));
  let judged = 0;
  const hasEnough = async (): Promise<boolean> => {
    if (judged === models.count || models.quietMs < options.quietSeconds * 1000) return false;
    judged = models.count;
    return observe(await models.seen(), (await infer())?.conversations).tasks.length >= options.conversations;
  };
  const isEnded = (): boolean => isOver || signal.aborted || app?.ending !== undefined || models.isFull;
  try {
    while (!isEnded() && !(await hasEnough())) await sleep(POLL_MS);
    await models.settle(signal);
    // With no model request the base URL is wrong, and what the endpoint said is an error at best.
    return models.count > 0 ? await infer() : undefined;
  } finally {
    process.stdin.destroy();
    await watcher?.close();
  }
}
