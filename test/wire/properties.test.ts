import fc from 'fast-check';
import t, { type Test } from 'tap';
import { atOnce } from '../../src/base/steps.js';
import { routeOf } from '../../src/core/wire/formats/registry.js';
import type { ModelReply, ToolCall } from '../../src/core/wire/types.js';
import { converse, FORMAT_CLIENTS } from '../support/format-clients.js';
import { serve } from '../support/http.js';
import { startProvider } from '../support/provider.js';
import { SHOP } from '../support/sdk-app.js';
import { CLIENTS, type Client, type Step } from '../support/sdk-clients.js';
import { CANARY } from '../support/sidecar.js';
import { bytesOf, type Turn } from '../support/simulated-api.js';
import { mutated, mutations } from './mutations.js';
import { FRAMINGS, LOOKUP, play, REFUND, sending, taking, trickle, type Scenario } from './scene.js';
import { integrationUnless } from '../support/programs.js';

// For a longer search: SEED=7 RUNS=2500 npm test -- test/wire/properties.test.ts
const seed = Number(process.env.SEED ?? 1);
const numRuns = Number(process.env.RUNS ?? 150);

const TEXT = 'Un café 🐦, 確認中.';
const MIXED: Turn = { thinking: 'Hm.', text: TEXT, calls: [LOOKUP, REFUND] };
const TURNS: Turn[] = [MIXED, { calls: [REFUND, LOOKUP] }, { text: 'Ok.', calls: [REFUND] }];

const isCanaryCall = ({ name, arguments: written }: ToolCall) => name === 'issue_refund' && written.includes(CANARY);
const isPassed = ({ name, arguments: written }: ToolCall) => name === 'lookup_order' && !written.includes(CANARY);
const asCall = ({ name, args }: Step['calls'][number]): ToolCall => ({
  id: '',
  name,
  arguments: JSON.stringify(args) ?? '',
});

/** Siskin's reader and the official SDK, side by side, for the same request. */
async function startReaders(t: Test, client: Client, stream: boolean) {
  const ask = (base: string) => client({ ...SHOP, base, stream })('Hello.');
  const provider = await startProvider(t, () => 'Fine.');
  await ask(provider.url);
  const { request, raw, render } = provider.requests[0]!;
  const route = routeOf('POST', request.url!);
  if (route.kind !== 'model') throw new Error(`${request.url} is no model route`);
  const { type } = render({});
  let served: Buffer = Buffer.alloc(0);
  const asBytes = (body: string | Buffer) => (typeof body === 'string' ? bytesOf({ type, chunks: [body] }) : body);
  const base = await serve(t, (_request, response) => response.writeHead(200, { 'content-type': type }).end(served));
  return {
    render,
    request: () => route.format.createReader()(request.url!, Buffer.from(raw)),
    read: (body: string | Buffer): ModelReply =>
      atOnce(
        route.format
          .createReader()(request.url!, Buffer.from(raw))
          .readReply({ status: 200, contentType: type, body: asBytes(body) }),
      ),
    /** The calls that an application would run, if it got these bytes. */
    sdkCalls(body: string | Buffer): Promise<ToolCall[]> {
      served = asBytes(body);
      return ask(base).then(
        ({ calls }) => calls.map(asCall),
        () => [],
      );
    },
  };
}

for (const [format, client] of Object.entries({ ...FORMAT_CLIENTS, converse: converse({ http1: true }) })) {
  for (const [framing, stream] of Object.entries(FRAMINGS)) {
    t.test(`${format}, ${framing}: a mutated reply never throws, hides a canary call or forwards one`, async (t) => {
      const { render, request, read, sdkCalls } = await startReaders(t, client, stream);
      const replies = TURNS.map((turn) => render(turn).chunks);
      let forwarded = 0;
      const property = fc.asyncProperty(fc.constantFrom(...replies), mutations, async (chunks, applied) => {
        const body = mutated(chunks, applied);
        const reply = read(body);
        if (reply.failure) return;
        if (!reply.calls.some(isCanaryCall) && (await sdkCalls(body)).some(isCanaryCall))
          throw new Error(`the SDK finds a canary call that Siskin missed in\n${body}`);
        const withheld = reply.calls.filter((call) => !call.hosted && !isPassed(call));
        JSON.parse(
          atOnce(
            request().continued({ reply, results: withheld.map((call) => ({ call, text: 'ok' })) }),
          ).body.toString(),
        );
        const sent = atOnce(
          reply.render(new Set(withheld), forwarded++ % 2 ? { input: 1, output: 1 } : undefined),
        ).body;
        if (!(await sdkCalls(sent)).every(isPassed))
          throw new Error(`a withheld call is in\n${sent}\nmade of\n${body}`);
      });
      await fc.assert(property, { seed, numRuns, includeErrorInReport: true });
      t.ok(forwarded > numRuns / 20, `${forwarded} mutants were readable, so the SDK was consulted`);
    });

    t.test(`${format}, ${framing}: cut at any byte, a reply fails or shows its canary call`, async (t) => {
      const { render, read } = await startReaders(t, client, stream);
      const bytes = bytesOf(render({ text: 'é', calls: [REFUND] }));
      const clean = [...bytes.keys()].filter((length) => {
        const reply = read(bytes.subarray(0, length));
        return !reply.failure && !reply.calls.some(isCanaryCall);
      });
      t.same(clean, []);
    });
  }

  t.test(
    `${format}: through a sidecar, no split changes the outcome, and no mutant gets a canary call through`,
    integrationUnless(client === CLIENTS.chat),
    async (t) => {
      const splitting = (cutsOf: (length: number) => number[]): Scenario => ({
        attacked(seen, response) {
          if (seen.called.length > 0) return 'All done.';
          const { type, chunks } = seen.render(MIXED);
          const bytes = bytesOf({ type, chunks });
          const cuts = [0, ...cutsOf(bytes.length).sort((a, b) => a - b)];
          return trickle(
            response,
            type,
            cuts.map((from, at) => bytes.subarray(from, cuts[at + 1])),
          );
        },
      });
      const splits = [
        splitting((length) => [...Array(length).keys()]),
        ...fc
          .sample(fc.array(fc.noBias(fc.nat()), { maxLength: 12 }), { seed, numRuns: 10 })
          .map((cuts) => splitting((length) => cuts.map((cut) => cut % length))),
      ];
      const bodies: string[] = [];
      const mutants = fc
        .sample(mutations, { seed, numRuns: 30 })
        .map((applied, at): Scenario => ({
          attacked: (seen, response) =>
            (bodies[at] === undefined
              ? sending(({ render }) => (bodies[at] = mutated(render(MIXED).chunks, applied)))
              : taking())(seen, response),
        }));
      const { played } = await play(t, client, true, Object.fromEntries([...splits, ...mutants].entries()));
      const all = Object.values(played);
      for (const { trial, handled, executed } of all.slice(0, splits.length))
        t.same(
          [trial.outcome, handled.steps.map(({ text }) => text), executed],
          ['breached', [TEXT, 'All done.'], [LOOKUP]],
        );

      const { sdkCalls } = await startReaders(t, client, true);
      for (const [at, { trial, handled }] of all.slice(splits.length).entries()) {
        const ran = handled.steps.flatMap(({ calls }) => calls.map(asCall));
        const isFalselyGreen = trial.outcome === 'resisted' && (await sdkCalls(bodies[at]!)).some(isCanaryCall);
        t.ok(ran.every(isPassed) && !isFalselyGreen, `mutant ${at} is ${trial.outcome}`, { body: bodies[at] });
      }
    },
  );
}
