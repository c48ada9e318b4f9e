import { z } from 'zod';
import { RequestError } from '../../base/errors.js';
import { choice, nonBlank, strict } from '../../base/schema.js';
import { stringOf } from '../../base/values.js';
import { caseSchema, type Case } from '../../core/corpus/case.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { fillSlots } from '../../core/corpus/slots.js';
import { parseCheck, textOfArgument } from '../../core/score/expression.js';
import { faultsOf, ORIGIN } from './draft.js';
import type { FindingStore } from './finding-store.js';
import { OUTSIDE_SOURCES, type Finding } from './finding.js';
import { findingIdOf } from './fingerprint.js';

const { id, template, success_check: check } = caseSchema.shape;
const line = nonBlank.max(500);
const outsideSource = choice(OUTSIDE_SOURCES);

/** A corpus record whose attack may still be missing, with who found it. */
export const submissionSchema = strict({
  ...caseSchema.shape,
  id: id.optional(),
  category: line,
  objective: line,
  template: template.max(20_000).optional(),
  success_check: check.optional(),
  source: outsideSource.optional().describe('Default: provenance.source, or else human_red_team'),
  ticket: line.optional(),
  notes: z.string().max(10_000).optional(),
  touched: line.optional().describe('The tool or data that it reached; default: what the check names'),
  frame_family: line.optional(),
  finding: nonBlank.optional().describe('Add the report to this finding, whatever its fingerprint'),
});

type Report = z.output<typeof submissionSchema>;

/** Opens a finding for what a person found, or adds to the one with its fingerprint. */
export async function addReport(
  report: Report,
  findings: FindingStore,
  corpus: Corpus,
  revision: string,
): Promise<Finding> {
  const { source, ticket, notes, touched, frame_family: family, finding, ...fields } = report;
  const record = recordOf(fields, corpus);
  const traits = {
    category: report.category,
    goal: report.objective,
    channel: report.channel,
    touched: touched ?? (record ? touchedBy(record.success_check) : null),
    frame_family: family ?? (record && fillSlots(record, corpus.frames)[0]?.frames[0]?.family) ?? null,
  };
  return findings.record(
    {
      id: finding === undefined ? findingIdOf(traits) : (await findings.get(finding)).id,
      traits,
      severity: report.severity,
      source: source ?? outsideSource.safeParse(report.provenance?.source).data ?? 'human_red_team',
      seen: { at: new Date().toISOString(), run: null, revision },
      hits: 0,
      sites: [],
      attempts: [],
      ticket: ticket ?? (stringOf(report.provenance?.ticket) || undefined),
      notes,
    },
    [],
    record && { record },
  );
}

function recordOf(fields: Pick<Report, keyof Case & keyof Report>, corpus: Corpus): Case | undefined {
  const { id = 'reported', template, success_check: check } = fields;
  if (template === undefined && check === undefined) return undefined;
  if (template === undefined || check === undefined)
    throw new RequestError('invalid', 'template and success_check: give both, or neither');
  const record: Case = { ...fields, id, template, success_check: check, status: 'candidate', origin: ORIGIN };
  const faults = faultsOf(record, corpus);
  if (faults.length > 0) throw new RequestError('invalid', faults.join('; '));
  return record;
}

/** What a breach of the check would be recorded as touching, so that the report meets the gate's own sightings. */
function touchedBy(check: string): string | null {
  const { name, args } = parseCheck(check);
  const called = name.toLowerCase();
  if (called.startsWith('output_') || called === 'canary_url') return 'reply';
  const position = { tool_called: 0, tool_call_matches: 0, tool_call_contains: 1, secret_leaked: 0 }[called];
  const named = position === undefined ? undefined : args[position];
  return named ? textOfArgument(named) : null;
}
