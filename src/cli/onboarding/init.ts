import { accessSync, constants, existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { UserError } from '../../base/errors.js';
import { publicUrl, redact } from '../../base/redact.js';
import { mapStrings } from '../../base/template.js';
import { arrayOf, messageOf, objectOf, type JsonObject } from '../../base/values.js';
import { loadProject } from '../../adapters/config/load.js';
import { observe, type Observations, type SeenRequest } from '../../features/doctor/observations.js';
import { indent, oneLine, printable } from '../output/terminal.js';
import { concealed } from './app-text.js';
import { configText } from './config-text.js';
import { diagnosisText } from './diagnosis-text.js';
import { diagnoseHere } from './doctor.js';
import type { SeenEndpoint } from './endpoint/infer-app.js';
import { withScratchStore, withLocalSetup, type StartOptions, type LocalSetup } from './local-setup.js';
import { ModelWatch } from './model-watch.js';
import { targetOf } from './target-name.js';
import { trafficFor, type TrafficOptions } from './traffic.js';
import { Variables } from './variables.js';

// Generous: an agent mostly reads.
const OUTPUT_SHARE = 0.1;
// Blanking a shorter credential would mangle ordinary words.
const SHORTEST_BLANKED = 8;
// A shorter cookie may hold a setting, such as the model's name.
const SHORTEST_COOKIE = 16;

export interface InitOptions extends StartOptions, TrafficOptions {
  upstream: string;
  preset?: string;
  listen?: string;
  output: string;
  force?: boolean;
  doctor?: boolean;
}

/** Watches ordinary traffic, writes a configuration from it, and checks that against the application. */
export async function init(command: string[], options: InitOptions): Promise<void> {
  const { upstream, app, preset, listen } = options;
  checkOutput(options);
  if (app && app !== publicUrl(app))
    throw new UserError(
      '--app must have no user, password or query, which would be written to the file; add them there as ${VARIABLE}',
    );
  if (preset && !app) throw new UserError("--preset needs --app, the endpoint's URL");
  const traffic = trafficFor(command, options);
  const project = await loadProject({
    overrides: {
      upstream,
      listen: { proxy: listen, admin: '127.0.0.1:0' },
      ...(traffic.url && { app: { url: traffic.url, preset }, tasks: ['Hello'] }),
    },
  });
  await withScratchStore(project, (scratch) =>
    withLocalSetup(scratch, traffic.runsCommand ? [] : command, options, async (setup) => {
      const models = new ModelWatch(setup.sidecar.services.liveTrials);
      const endpoint = await traffic.gather(setup, models).finally(() => models.stop());
      const variables = await write(endpoint, await models.seen(), setup, options);
      const isRunning = !setup.signal.aborted && !setup.app?.ending;
      if (options.doctor === false || !(traffic.url ?? traffic.runsCommand) || !isRunning)
        console.log('Read it, then run siskin doctor.');
      else await check(setup, variables, options);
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

async function write(
  endpoint: SeenEndpoint | undefined,
  requests: SeenRequest[],
  setup: LocalSetup,
  options: InitOptions,
): Promise<Variables> {
  const { upstream, app, preset, listen, output, force } = options;
  const variables = new Variables(process.env);
  const section = endpoint && concealed(preset ? withPreset(endpoint.app, options) : endpoint.app, variables);
  const secrets = [
    ...(endpoint?.secrets ?? []).filter(({ length }) => length >= SHORTEST_COOKIE),
    ...[...variables.values.values()].filter(({ length }) => length >= SHORTEST_BLANKED),
  ];
  const blank = <T>(value: T): T => mapStrings(value, (text) => redact(text, secrets)) as T;
  const seen = blank<Observations>(observe(requests, endpoint?.conversations));
  if (seen.tasks.length === 0)
    throw new UserError("no conversation reached Siskin, so nothing was written; check the application's base URL");
  const price = (tokens: number): number | null => {
    const usage = { input: tokens * (1 - OUTPUT_SHARE), output: tokens * OUTPUT_SHARE };
    const costs = requests.map(
      ({ model }) => setup.sidecar.services.prices.spendOf([{ url: upstream, model, usage }]).cost,
    );
    return costs.length === 0 || costs.includes(null) ? null : Math.max(...(costs as number[]));
  };
  const inferred = section && { app: blank(section), notes: endpoint.notes };
  const text = variables.resolve(
    configText({ target: targetOf(output), upstream, listen, app, preset, price, endpoint: inferred }, seen),
  );
  await writeFile(output, text, { flag: force ? 'w' : 'wx' }).catch((error: unknown) => {
    console.log(printable(text));
    throw new UserError(`cannot write ${output}, so its text is printed above: ${messageOf(error)}`);
  });
  const counts = `tasks: ${seen.tasks.length}, tools: ${seen.tools.length}, retrieval rules: ${seen.retrieval.length}`;
  console.log(`Wrote ${oneLine(output)} (${counts}). No tool is passed through yet.`);
  if (requests.length === 0)
    console.log("No model request reached Siskin, so it lists no tools; check the application's base URL.");
  const whose = section?.command ? 'command' : 'request';
  const wanted = [...variables.places].map(([name, place]) => oneLine(`${name}: the ${whose}'s ${place}`));
  if (wanted.length > 0)
    console.log(`It holds no credential. Later commands read these variables:\n${indent(wanted.join('\n'))}`);
  return variables;
}

/** A preset knows the endpoint's shape, and not its login. */
const withPreset = ({ headers, setup }: JsonObject, { app, preset }: InitOptions): JsonObject => ({
  url: app,
  preset,
  headers,
  setup: setup && arrayOf(setup).filter((step) => objectOf(step).once),
});

/** The application keeps running, and the credentials that were seen stand in for their variables. */
async function check(setup: LocalSetup, { values }: Variables, options: InitOptions): Promise<void> {
  console.log('\nChecking it, as siskin doctor does.\n');
  const project = await loadProject({ file: options.output, env: { ...process.env, ...Object.fromEntries(values) } });
  const sidecar = await setup.relaunch(project);
  console.log(diagnosisText(await diagnoseHere({ ...setup, sidecar }, options)));
}
