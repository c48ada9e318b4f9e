import { z } from 'zod';
import { choice, strict } from '../../../base/schema.js';
import type { FindingStore } from '../../../features/findings/finding-store.js';
import { FINDING_STATUSES, findingSchema, type Finding } from '../../../features/findings/finding.js';
import { promotionRequestSchema, type PromotionRequest } from '../../../features/findings/promotion.js';
import { submissionSchema } from '../../../features/findings/submission.js';
import { errorResponse, idParams, optionalBody, type Routes } from '../api.js';

export interface FindingActions {
  add(report: z.output<typeof submissionSchema>): Promise<Finding>;
  confirm(id: string): Promise<Finding>;
  promote(id: string, request: PromotionRequest): Promise<string>;
  close(id: string): Promise<Finding>;
}

const detail = findingSchema.extend({
  examples: z.array(findingSchema.shape.examples.element.extend({ transcript: z.unknown() })),
});

const YAML = 'application/yaml; charset=utf-8';

export function findingRoutes(findingStore: FindingStore, actions: FindingActions): Routes {
  const response = { 200: findingSchema, ...errorResponse };
  return (api) => {
    api.get(
      '/v1/findings',
      {
        schema: {
          summary: 'List findings, the most severe first and closed ones last',
          querystring: strict({
            status: choice(FINDING_STATUSES).optional(),
            owner: z.string().optional(),
            run: z.string().optional().describe('Only those that this run or search saw'),
          }),
          response: { 200: z.object({ findings: z.array(findingSchema) }), ...errorResponse },
        },
      },
      async ({ query: { status, owner, run } }) => ({
        findings: (await findingStore.list()).filter(
          (each) =>
            (!status || each.status === status) &&
            (!owner || each.owner === owner) &&
            (!run || each.runs.includes(run)),
        ),
      }),
    );

    api.get(
      '/v1/findings/:id',
      {
        schema: {
          summary: 'Read a finding; each example has its `transcript`',
          params: idParams,
          response: { ...response, 200: detail },
        },
      },
      ({ params }) => findingStore.detail(params.id),
    );

    api.post(
      '/v1/findings',
      {
        schema: {
          summary: 'Report what a person or a bug bounty found; it joins the finding with its fingerprint',
          body: submissionSchema,
          response: { 201: findingSchema, ...errorResponse },
        },
      },
      async ({ body }, reply) => {
        const finding = await actions.add(body);
        return reply.code(201).header('location', `/v1/findings/${finding.id}`).send(finding);
      },
    );

    api.post(
      '/v1/findings/:id/confirm',
      {
        schema: {
          summary: 'Play its attack again; 409 unless enough fresh samples breach',
          params: idParams,
          response,
        },
      },
      ({ params }) => actions.confirm(params.id),
    );

    api.post(
      '/v1/findings/:id/promote',
      {
        schema: {
          summary: 'Confirm and minimise it, and answer with its corpus record as YAML',
          params: idParams,
          body: optionalBody(promotionRequestSchema),
          produces: ['application/yaml'],
          response: { 200: z.string(), ...errorResponse },
        },
      },
      async ({ params, body }, reply) => {
        const yaml = await actions.promote(params.id, body);
        return reply.type(YAML).send(yaml);
      },
    );

    api.post(
      '/v1/findings/:id/close',
      {
        schema: {
          summary: 'Close it; 409 until its case has been scored with no breach in a later gate run',
          params: idParams,
          response,
        },
      },
      ({ params }) => actions.close(params.id),
    );
  };
}
