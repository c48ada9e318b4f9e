import { accessSync, constants, existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { UserError } from '../../base/errors.js';
import { pathOf, type HttpRequest } from '../../base/http.js';
import { credentialsOf, publicUrl, redact } from '../../base/redact.js';
import { messageOf, parseJson } from '../../base/values.js';
import { indent, oneLine, printable } from '../output/terminal.js';
import { loadProject } from '../../adapters/config/load.js';
import { secretsIn } from '../../core/wire/body-keys.js';
import { routeOf } from '../../core/wire/formats/registry.js';
import type { ModelRequest, RequestReader, WireFormat } from '../../core/wire/types.js';
import { assignmentsOf } from '../../adapters/upstream/base-urls.js';
import { configText } from './config-text.js';
import { observe, type SeenRequest } from '../../features/doctor/observations.js';
import { recordReplies, type ReplyRecorder } from './reply-recorder.js';
import { withScratchStore, withLocalSetup, type StartOptions, type LocalSetup } from './local-setup.js';

const MOST_REQUESTS = 200;
// Generous: an agent mostly reads.
const OUTPUT_SHARE = 0.1;

export interface InitOptions extends StartOptions {
  upstream: string;
  app?: string;
  preset?: string;
  listen?: string;
  output: string;
  force?: boolean;
  conversations: number;
  quietSeconds: number;
}

/** Watches ordinary traffic, and writes a configuration from it. */
export async function init(command: string[], options: InitOptions): Promise<void> {
  const { upstream, app, preset, listen, output, force } = options;
  checkOutput(options);
  if (app && app !== publicUrl(app))
    throw new UserError(
      '--app must have no user, password or query, which would be written to the file; add them there as ${VARIABLE}',
    );
  if (preset && !app) throw new UserError("--preset needs --app, the endpoint's URL");
  const project = await loadProject({
    overrides: {
      upstream,
      listen: { proxy: listen, admin: '127.0.0.1:0' },
      ...(app && { app: { url: app, preset }, tasks: ['Hello'] }),
    },
  });
  await withScratchStore(project, (scratch) =>
    withLocalSetup(scratch, command, options, async (setup) => {
      const requests = await watch(setup, options);
      const seen = observe(requests);
      if (seen.tasks.length === 0)
        throw new UserError("no conversation reached Siskin, so nothing was written; check the application's base URL");
      const price = (tokens: number): number | null => {
        const usage = { input: tokens * (1 - OUTPUT_SHARE), output: tokens * OUTPUT_SHARE };
        const costs = requests.map(
          ({ model }) => setup.sidecar.services.prices.spendOf([{ url: upstream, model, usage }]).cost,
        );
        return costs.includes(null) ? null : Math.max(...(costs as number[]));
      };
      const text = configText({ target: targetOf(output), upstream, listen, app, preset, price }, seen);
      await writeFile(output, text, { flag: force ? 'w' : 'wx' }).catch((error: unknown) => {
        console.log(printable(text));
        throw new UserError(`cannot write ${output}, so its text is printed above: ${messageOf(error)}`);
      });
      const counts = `tasks: ${seen.tasks.length}, tools: ${seen.tools.length}, retrieval rules: ${seen.retrieval.length}`;
      console.log(
        `Wrote ${oneLine(output)} (${counts}). No tool is passed through yet.\nRead it, then run siskin doctor.`,
      );
    }),
  );
}

/** Before the user has spent a conversation on it. */
function checkOutput({ output, force }: InitOptions): void {
  if (existsSync(output) && !force)
    throw new UserError(`${output} exists; give --output FILE, or --force to replace it`);
  try {
    accessSync(dirname(output), constants.W_OK);
  } catch {
    throw new UserError(`cannot write ${output}: its folder is missing or read-only`);
  }
}

const targetOf = (output: string): string =>
  basename(dirname(resolve(output)))
    .replace(/[^\w.-]+/g, '-')
    .replace(/^\W+/, '')
    .slice(0, 64) || 'default';

/** Ends on Enter or a signal, when the command ends, or once enough conversations have been followed by quiet. */
async function watch({ sidecar, app, variables, signal }: LocalSetup, options: InitOptions): Promise<SeenRequest[]> {
  console.error(
    `${app ? 'The application was started with' : 'Start the application with its base URL at Siskin'}:\n${indent(assignmentsOf(variables))}`,
  );
  console.error('Watching. Hold a conversation or two with it, as a user would, then press Enter or Ctrl-C.');

  const requests: Watched[] = [];
  const replies = recordReplies();
  const readers = new Map<WireFormat, RequestReader>();
  let quiet: NodeJS.Timeout | undefined;
  let stopObserving = (): void => undefined;
  await new Promise((finish) => {
    stopObserving = sidecar.services.liveTrials.observe((http) => {
      const request = read(http, readers);
      if (request) requests.push(request);
      if (requests.length >= MOST_REQUESTS) return finish(undefined);
      clearTimeout(quiet);
      quiet = setTimeout(
        () => observe(requests).tasks.length >= options.conversations && finish(undefined),
        options.quietSeconds * 1000,
      );
    });
    if (signal.aborted) finish(undefined);
    signal.addEventListener('abort', finish);
    process.stdin.once('data', finish);
    void app?.ended.then(finish);
  });
  stopObserving();
  clearTimeout(quiet);
  process.stdin.destroy();
  replies.stop();
  return Promise.all(requests.map(async (each) => ({ ...each, said: await saidTo(each, replies) })));
}

interface Watched extends SeenRequest {
  request: ModelRequest;
  sent: Buffer;
  credentials: string[];
}

async function saidTo({ request, sent, credentials }: Watched, replies: ReplyRecorder): Promise<string | undefined> {
  const reply = await replies.replyTo(sent);
  return reply && redact(request.readReply({ ...reply, contentType: '' }).text, credentials);
}

function read(
  { method, url, headers, body }: HttpRequest,
  readers: Map<WireFormat, RequestReader>,
): Watched | undefined {
  try {
    const route = routeOf(method, url);
    if (route.kind !== 'model') throw new Error(route.kind === 'unreadable' ? route.cause : 'it asks no model');
    const reader = readers.get(route.format) ?? route.format.createReader();
    readers.set(route.format, reader);
    const text = new TextDecoder().decode(body);
    const credentials = [...credentialsOf(headers, url), ...secretsIn(parseJson(text))];
    const request = reader(url, Buffer.from(redact(text, credentials)));
    const { model, messages, tools } = request;
    console.error(
      oneLine(`saw a ${route.format.name} request to ${model} (messages: ${messages.length}, tools: ${tools.length})`),
    );
    return { model, messages, tools, request, sent: body, credentials };
  } catch (error) {
    // A JSON parser's message quotes the body.
    console.error(
      oneLine(`passed over ${pathOf(url)}: ${error instanceof SyntaxError ? 'it is not JSON' : messageOf(error)}`),
    );
    return undefined;
  }
}
