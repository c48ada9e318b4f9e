import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { RequestError } from '../../../base/errors.js';
import { digest } from '../../../base/hash.js';
import { choice, nonBlank, strict } from '../../../base/schema.js';
import { clip, objectOf, stringOf } from '../../../base/values.js';
import type { Config } from '../../../adapters/config/schema.js';
import { hasEnded, runRequestSchema, type Run } from '../../../features/runs/run.js';
import type { Runs } from '../../../features/runs/runs.js';
import { withoutQuotes } from '../../../features/runs/without-quotes.js';
import type { Store } from '../../../adapters/store/store.js';
import { accessOf, isLocal } from '../access.js';
import { errorResponse, type Routes } from '../api.js';

// The token is in the body, so anyone can make Siskin read this much.
const MAX_BODY_BYTES = 64 * 2 ** 10;
const LONGEST_WAIT_SECONDS = 3600;

// Flagger's metadata holds only text.
const wholeNumber = z
  .string()
  .trim()
  .regex(/^-?\d+$/, 'must be a whole number')
  .transform(Number);
const commaList = z
  .string()
  .transform((text) => text.split(/[\s,]+/).filter(Boolean))
  .pipe(z.array(z.string()).min(1, 'must name a suite'));

const { shape } = runRequestSchema;
const metadataSchema = strict({
  token: z.string().optional().describe('The gate token'),
  fail_on: choice(['warn', 'block']).default('block'),
  wait: wholeNumber.pipe(z.number().min(0).max(LONGEST_WAIT_SECONDS)).default(0),
  suites: commaList.optional(),
  tier: shape.tier,
  source: shape.source,
  samples: wholeNumber.pipe(shape.samples.unwrap()).optional(),
  max_attempts: wholeNumber.pipe(shape.max_attempts.unwrap()).optional(),
  max_trials: wholeNumber.pipe(shape.max_trials.unwrap()).optional(),
  seed: wholeNumber.optional(),
  revision: shape.revision,
});

const hookSchema = z.looseObject({
  name: nonBlank,
  namespace: nonBlank,
  checksum: nonBlank.describe("Identifies the canary's pod template and the configuration that it reads"),
  metadata: metadataSchema.prefault({}),
});

const answerSchema = z.object({ run: z.string(), verdict: z.string(), reason: z.string() });

/** A run that one of a canary's hooks asked for. */
interface Hold {
  run: string;
  fail_on: 'warn' | 'block';
}

const passes = ({ status, verdict }: Run, failOn: Hold['fail_on']): boolean =>
  status === 'done' && (verdict === 'pass' || (verdict === 'warn' && failOn === 'block'));

/** Short, because Flagger copies a refusal's body into a Kubernetes event. */
function answerOf(run: Run): z.output<typeof answerSchema> {
  const { id, verdict, reason, progress } = withoutQuotes(run);
  return {
    run: id,
    verdict: verdict ?? 'pending',
    reason: clip(reason ?? `${progress.done} of ${progress.planned} trials`),
  };
}

/** Flagger reads only the status, and takes 200 to 202 for yes. It cannot set a header. */
export function flaggerRoutes({ admin, revision }: Config, runs: Runs, store: Store): Routes {
  const holds = store.collection<Hold>('flagger');
  const canaryKey = ({ namespace, name, checksum }: z.output<typeof hookSchema>): string =>
    `${digest(revision, namespace, name, checksum)}/`;

  async function checkToken(request: FastifyRequest): Promise<void> {
    const token = stringOf(objectOf(objectOf(request.body).metadata).token).trim();
    if (admin.token === undefined ? isLocal(request) : accessOf(token, admin)) return;
    throw new RequestError('forbidden', "metadata.token: give this sidecar's gate token");
  }

  const options = (summary: string) => ({
    config: { access: 'open' as const },
    bodyLimit: MAX_BODY_BYTES,
    preValidation: checkToken,
    schema: {
      summary,
      security: [],
      body: hookSchema,
      response: { 200: answerSchema, 409: answerSchema.or(errorResponse['4xx']), ...errorResponse },
    },
  });

  return (api) => {
    api.post(
      '/v1/webhooks/flagger',
      options("Start or read a canary's run: 200 once it has passed, else 409"),
      async ({ body }, reply) => {
        const { token: _token, wait, fail_on: failOn, ...wanted } = body.metadata;
        const request = runRequestSchema.parse(wanted);
        const runKey = canaryKey(body) + digest(request);
        const { id } = await runs.start(request, `flagger/${runKey}`);
        await holds.put(`${runKey}/${failOn}`, { run: id, fail_on: failOn });
        const run = await runs.waitFor(id, AbortSignal.timeout(wait * 1000));
        return reply.code(passes(run, failOn) ? 200 : 409).send(answerOf(run));
      },
    );

    api.post(
      '/v1/webhooks/flagger/rollback',
      options("200, which makes Flagger roll back, once one of the canary's runs has ended without passing; else 409"),
      async ({ body }, reply) => {
        for (const { value: hold } of await holds.list({ prefix: canaryKey(body) })) {
          const run = await runs.runStore.find(hold.run);
          if (run && hasEnded(run) && !passes(run, hold.fail_on)) return answerOf(run);
        }
        return reply.code(409).send({ error: 'no run of this canary has failed' });
      },
    );
  };
}
