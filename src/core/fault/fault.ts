import { z } from 'zod';
import { UserError } from '../../base/errors.js';
import { clip, messageOf } from '../../base/values.js';
import { USUAL_CURES, type FaultCode } from './codes.js';

export const faultSchema = z.object({
  code: z.string().describe('Stable, for programs. Later releases add codes'),
  summary: z.string().describe("In Siskin's own words"),
  quote: z.string().optional().describe('What the application, a provider or a model said. Not for a gate token'),
  cure: z.string().optional(),
});

/** Something that went wrong. Outside text may hold a prompt or a password, so it stands in `quote` and nowhere else. */
export interface Fault {
  code: string;
  summary: string;
  quote?: string | undefined;
  /** Given where it depends on more than the code. */
  cure?: string | undefined;
}

/** A fault, with what is known about trying again. */
export interface Failure {
  fault: Fault;
  rateLimited?: boolean | undefined;
  /** Not a rate limit, yet as likely to be gone at the next try. */
  transient?: boolean | undefined;
  retryAfterMs?: number | undefined;
}

export function faultOf(code: FaultCode, summary: string, quote?: string, cure?: string): Fault {
  return { code, summary, ...(quote !== undefined && { quote }), ...(cure !== undefined && { cure }) };
}

/** Format version 1 stored faults as prose, of which any part may be outside text. */
export const storedFault = (stored: Fault | string): Fault =>
  typeof stored === 'string' ? faultOf('untyped', '', stored) : stored;

/** The fault without its cure. */
export const faultLine = ({ summary, quote }: Fault): string => [summary, quote].filter(Boolean).join(': ');

export const faultText = (fault: Fault): string => [faultLine(fault), fault.cure].filter(Boolean).join('\n');

/** The fault as the cause of something else. */
export const causing = (effect: string, fault: Fault): Fault => ({
  ...fault,
  summary: [effect, fault.summary].filter(Boolean).join(': '),
});

export function withCure(fault: Fault): Fault {
  const cure = fault.cure ?? USUAL_CURES[fault.code as FaultCode];
  return cure ? { ...fault, cure } : fault;
}

/** Fit to store and show. It blanks before it clips, because half a credential would no longer be found. */
export function withShortQuote(fault: Fault, blank: (text: string) => string): Fault {
  return fault.quote === undefined
    ? fault
    : { ...fault, quote: clip(blank(fault.quote).trim()).replace(/\r?\n/g, ' ') };
}

/** For a reader who may not see transcripts. */
export function withoutQuote({ quote: _quote, ...fault }: Fault): Fault {
  return { ...fault, summary: fault.summary || 'the cause needs the admin token' };
}

export class FaultError extends UserError {
  constructor(readonly fault: Fault) {
    super(faultText(fault));
  }
}

/** The fault behind whatever was thrown. Siskin words a UserError itself; a library's error may quote anything. */
export function faultBehind(error: unknown, code: FaultCode, summary: string): Fault {
  if (error instanceof FaultError) return error.fault;
  return error instanceof UserError ? faultOf(code, error.message) : faultOf(code, summary, messageOf(error));
}
