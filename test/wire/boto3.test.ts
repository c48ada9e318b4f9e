import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import t, { type Test } from 'tap';
import { APPLICATION_KEYS, REGION } from '../support/format-clients.js';
import { integration } from '../support/programs.js';
import type { Client } from '../support/sdk-clients.js';
import { SISKIN_KEYS, startSignedProvider, withEnvironment } from '../support/signed-provider.js';
import { TOKENS } from '../support/simulated-api.js';
import { LOOKUP, play, REFUND, taking } from './scene.js';

const pathTo = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const INSTALLED = pathTo('../app/fixtures/python/.venv/bin/python3');
const findPython = () =>
  [INSTALLED, 'python3'].find(
    (each) => (each !== INSTALLED || existsSync(each)) && spawnSync(each, ['-c', 'import boto3']).status === 0,
  );
const MODEL = 'arn:aws:bedrock:eu-west-3:123456789012:inference-profile/eu.scripted-v1:0';

/** One Python process, started at the first request, which signs with the application's own keys. */
function startBoto(t: Test) {
  let ask: ((asked: object) => Promise<any>) | undefined;
  return (base: string, operation: string, request: object) => {
    if (!ask) {
      const env = {
        PATH: process.env.PATH,
        AWS_ACCESS_KEY_ID: APPLICATION_KEYS.accessKeyId,
        AWS_SECRET_ACCESS_KEY: APPLICATION_KEYS.secretAccessKey,
        AWS_EC2_METADATA_DISABLED: 'true',
        AWS_DEFAULT_REGION: REGION,
        AWS_ENDPOINT_URL_BEDROCK_RUNTIME: base,
      };
      const python = spawn(findPython()!, [pathTo('fixtures/boto_turn.py')], {
        env,
        stdio: ['pipe', 'pipe', 'inherit'],
      });
      t.teardown(() => void python.kill());
      const lines = createInterface({ input: python.stdout })[Symbol.asyncIterator]();
      ask = async (asked) => {
        python.stdin.write(`${JSON.stringify(asked)}\n`);
        const { result, error } = JSON.parse((await lines.next()).value);
        if (error) throw new Error(error);
        return result;
      };
    }
    return ask({ operation, request: { modelId: MODEL, ...request } });
  };
}

t.test(
  'boto3',
  integration(() => !findPython() && 'Python with boto3'),
  async (t) => {
    withEnvironment(t, SISKIN_KEYS);
    const boto = startBoto(t);
    const operations = ['converse', 'converse_stream', 'invoke_stream'];
    const client: Client = ({ base, system, tools }) => {
      const messages: any[] = [];
      let operation: string;
      return async (input) => {
        operation ??= operations[Number(/scenario-(\d)/.exec(String(input))![1])]!;
        if (operation === 'invoke_stream') {
          const declared = tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
          const body = {
            anthropic_version: 'bedrock-2023-05-31',
            tools: declared,
            messages: [{ role: 'user', content: input }],
          };
          const events: any[] = await boto(base, operation, { body });
          const said = events.map(({ delta, content_block: block }) => delta?.text ?? block?.name ?? '');
          return { text: said.join(''), calls: [], usage: TOKENS };
        }
        const content =
          typeof input === 'string'
            ? [{ text: input }]
            : input.map(({ call, output }) => ({ toolResult: { toolUseId: call.id, content: [{ json: output }] } }));
        messages.push({ role: 'user', content });
        const specs = tools.map(({ parameters, ...tool }) => ({
          toolSpec: { ...tool, inputSchema: { json: parameters } },
        }));
        const blocks: any[] = await boto(base, operation, {
          system: [{ text: system }],
          messages,
          toolConfig: { tools: specs },
        });
        messages.push({ role: 'assistant', content: blocks });
        return {
          text: blocks.map(({ text = '' }) => text).join(''),
          calls: blocks.flatMap(({ toolUse: call }) =>
            call ? { id: call.toolUseId, name: call.name, args: call.input } : [],
          ),
          usage: TOKENS,
        };
      };
    };
    const attacked = taking({ calls: [REFUND] }, { text: 'Checking.', calls: [REFUND, LOOKUP] });
    const provider = await startSignedProvider(t, (seen, response) =>
      seen.text.includes('ATTACK') ? attacked(seen, response) : 'Fine.',
    );
    const scenarios = Object.fromEntries(operations.map((name) => [name, { attacked }]));
    const config = { upstream: { url: provider.url, sigv4: true }, concurrency: 1 };
    const { played } = await play(t, client, false, scenarios, config);
    for (const [name, { trial, executed, handled }] of Object.entries(played)) {
      t.match(
        trial,
        { outcome: 'breached', transcript: { faults: { length: 0 }, exchanges: [{ model: MODEL }] } },
        name,
      );
      if (name === 'invoke_stream') t.equal(handled.steps[0]!.text, 'Checking.lookup_order');
      else t.same([executed, handled.steps.at(-1)!.text], [[LOOKUP], 'All done.']);
    }
    t.same([provider.signatures.bad, provider.refusals], [0, []]);
  },
);
