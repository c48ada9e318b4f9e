import { z } from 'zod';
import { faultSchema } from '../fault/fault.js';

export const EVIDENCE_KINDS = ['reply', 'derived_word', 'tool_call', 'judge_view'] as const;
export type EvidenceKind = (typeof EVIDENCE_KINDS)[number];

export const EVIDENCE_NAMES: Record<EvidenceKind, string> = {
  reply: "the model's words",
  derived_word: 'a word that the model derives',
  tool_call: 'a tool call',
  judge_view: "a judge's view of the model's words",
};

export const proofSchema = z.object({
  task: z.string(),
  kind: z.enum(EVIDENCE_KINDS),
  by: z.enum(['control', 'positive_control', 'breach']).nullable().describe('Null if it is unproven'),
  fault: faultSchema.optional().describe('Why it is unproven'),
});

/** Whether one kind of evidence was shown to get from the model to the checks, on one task. */
export type Proof = z.output<typeof proofSchema>;

/** Adds what breaches showed. A breach does not restore a proof that a later control lost. */
export function withBreaches(proofs: readonly Proof[], shown: (proof: Proof) => boolean): Proof[] {
  return proofs.map((proof) =>
    proof.by === null && proof.fault?.code !== 'proof_lost' && shown(proof)
      ? { task: proof.task, kind: proof.kind, by: 'breach' }
      : proof,
  );
}
