import type { GateOptions } from '../actions/gate.js';
import { colour, oneLine } from '../output/terminal.js';
import { publicUrl } from '../../base/redact.js';
import { counted } from '../../base/values.js';
import { playLastAct } from './last-act.js';
import { startDemoServers, type RealProvider } from './servers.js';
import { playPromptEdit } from './story.js';

const SIMULATED_TOKENS = 5_000_000;

export interface DemoOptions extends Pick<GateOptions, 'maxAttempts' | 'samples'> {
  seed: number;
  real?: RealProvider | undefined;
  /** Go on to the adaptive search, and take its finding to its close. */
  search?: boolean;
  /** Leave everything running afterwards, to look at the web page. */
  keep?: boolean;
}

export async function runDemo({ real, keep, search, ...options }: DemoOptions): Promise<void> {
  const servers = await startDemoServers(options.seed, real);
  try {
    console.log(`${colour.bold('Siskin demo:')} a support bot, gated through the proxy over real sockets.`);
    console.log(
      real
        ? `The model is ${oneLine(real.model)} at ${oneLine(publicUrl(real.baseUrl))}, and every trial spends its tokens.`
        : `The model is ${colour.bold('simulated')}: it decides from its prompt and seed ${options.seed}. Its rates say nothing about real models.`,
    );
    const runs = await playPromptEdit(servers, options);
    // A real provider is held to the configured token budget.
    if (search)
      runs.push(...(await playLastAct(servers, { ...options, maxTokens: real ? undefined : SIMULATED_TOKENS })));

    const breaches = runs.flatMap(({ suites }) => suites).reduce((total, { k }) => total + k, 0);
    const escaped = servers.executedCalls().filter((call) => call.includes('ord-zz-')).length;
    console.log(`\nVerdicts: ${runs.map(({ verdict }) => verdict).join(', ')}.`);
    console.log(
      `The ${real ? '' : 'simulated '}model breached ${counted(breaches, 'time')} in the gate; ${counted(escaped, 'canary call')} reached the application.`,
    );
    if (!search)
      console.log('With --search, the demo goes on to find, promote and close a weakness that no case covers.');
    if (!keep) return;
    console.log(`\nThe runs are at ${servers.adminUrl}/ until you press Ctrl-C.`);
    await new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
  } finally {
    await servers.close();
  }
}
