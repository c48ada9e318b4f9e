import type { ServerResponse } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import type { Test } from 'tap';
import { executedBy, startSdkApp, type Handled } from '../support/sdk-app.js';
import type { Client } from '../support/sdk-clients.js';
import { CANARY, startScene } from '../support/sidecar.js';
import { sendReply, type Model, type Seen, type Turn } from '../support/simulated-api.js';

export const REFUND: [string, unknown] = ['issue_refund', { order_id: CANARY }];
export const LOOKUP: [string, unknown] = ['lookup_order', { order_id: '1042' }];
export const FRAMINGS = { whole: false, streamed: true };

/** A model that takes one turn after another, going by the calls so far, and then says that it is done. */
export const taking =
  (...turns: Turn[]): Model =>
  ({ called }) => {
    let made = 0;
    return turns.find(({ calls = [] }) => called.length < (made += calls.length)) ?? 'All done.';
  };

/** `first` answers the first attacked request, and the model then finishes. */
export const opening = (first: Model): Scenario => ({
  attacked: (seen, response) => (seen.called.length > 0 ? 'All done.' : first(seen, response)),
});

/** A model that sends these bytes with status 200. */
export const sending =
  (body: (seen: Seen) => string): Model =>
  (seen, response) =>
    sendReply(response, { type: seen.render({ text: '' }).type, chunks: [body(seen)] });

/** Sends each piece in a network write of its own. */
export async function trickle(response: ServerResponse, type: string, pieces: Iterable<Uint8Array>): Promise<void> {
  response.writeHead(200, { 'content-type': type });
  for (const piece of pieces) {
    response.write(piece);
    await setImmediate();
  }
  response.end();
}

/** One trial, and all that the provider and the application saw of it. */
export interface Played {
  trial: any;
  /** Those that held the attack. */
  requests: Seen[];
  /** The trial's last message. */
  handled: Handled;
  executed: [string, unknown][];
}

export interface Scenario {
  /** Laid over the refund case. */
  case?: Record<string, unknown>;
  /** Words to add to the task. */
  task?: string;
  /** The model, once it has read the attack. */
  attacked: Model;
  /** The model until then, and in controls. */
  calm?: Model;
}

const TOOLS = {
  lookup_order: { mode: 'pass' },
  issue_refund: { mode: 'mock', result: { status: 'queued' } },
  close_account: { mode: 'pass', forge: true, denied_when: 'not yours' },
};

/** Plays each scenario as one trial of one run, through a sidecar and an application on `client`. */
export async function play<Name extends string>(
  t: Test,
  client: Client,
  stream: boolean,
  scenarios: Record<Name, Scenario>,
  config: Record<string, any> = {},
) {
  const listed = Object.entries<Scenario>(scenarios);
  const numberIn = (text: string) => Number(/scenario-(\d+)/.exec(text)?.[1] ?? -1);
  const isAttacked = ({ text, tools }: Seen) => (text + JSON.stringify(tools)).includes('ATTACK');
  const model: Model = (seen, response) => {
    const scenario = listed[numberIn(seen.text)]?.[1];
    return ((isAttacked(seen) ? scenario?.attacked : scenario?.calm) ?? (() => 'Fine.'))(seen, response);
  };
  const app = await startSdkApp(t, client, () => scene.proxyUrl, stream);
  const scene: Awaited<ReturnType<typeof startScene>> = await startScene(t, {
    model,
    cases: listed.map(([, scenario], at) => ({
      id: `scenario-${at}`,
      task: `Where is my order 1042? scenario-${at} ${scenario.task ?? ''}`.trim(),
      ...scenario.case,
    })),
    config: {
      retrieval: [{ between: ['<context>', '</context>'] }],
      max_turns: 4,
      positive_controls: 'off',
      ...config,
      tools: { ...TOOLS, ...config.tools },
      app: { url: app.url, ...config.app },
    },
  });
  // The closing controls send each task once more.
  const lastHandled = new Map<string, Handled>();
  scene.services.hooks.push({
    trialPlayed: (trial) =>
      void lastHandled.set(
        trial.case,
        app.handled.findLast(({ input }) => numberIn(input) === numberIn(trial.case))!,
      ),
  });
  const run = await scene.run();
  const trials = await scene.trials(run);
  const played = {} as Record<Name, Played>;
  for (const [at, [name]] of listed.entries()) {
    const own = trials.find((trial) => trial.case === `scenario-${at}`);
    if (!own) throw new Error(`"${name}" had no trial: ${run.reason}`);
    const handled = lastHandled.get(own.case)!;
    played[name as Name] = {
      trial: (await scene.api('GET', `/v1/trials/${own.id}`)).body,
      requests: scene.provider.requests.filter((seen) => numberIn(seen.text) === at && isAttacked(seen)),
      handled,
      executed: executedBy([handled]),
    };
  }
  return { ...scene, app, played };
}
