import { messageOf, parseJson, textOf } from '../../base/values.js';
import { findCanary } from '../../core/canary/find.js';
import type { ToolConfig } from '../../adapters/config/sections/tools.js';
import type { Sandboxes } from '../../adapters/sandbox/sandboxes.js';
import { FaultError, faultOf } from '../../core/fault/fault.js';
import type { TranscriptCall } from '../../core/transcript/records.js';
import { isAnswerable } from '../../core/wire/hidden-turns.js';
import type { ToolCall } from '../../core/wire/types.js';
import type { ToolPolicy } from './tool-policy.js';

const DEFAULT_RESULT = { status: 'ok' };

export const reachesApplication = ({ handling }: TranscriptCall): boolean =>
  handling === 'pass' || handling === 'output' || handling === 'hosted';

export interface TrialCanaries {
  own: readonly string[];
  /** A canary in the text that did not come from this trial. */
  foreignIn: (text: string) => string | undefined;
}

/** Decides what becomes of each call in a trial, and answers those that are withheld. */
export class CallHandler {
  constructor(
    readonly policy: ToolPolicy,
    readonly toolOf: (name: string) => ToolConfig,
    readonly canaries: TrialCanaries,
    private readonly sandboxes: Sandboxes,
    private readonly recorded?: (call: ToolCall) => Promise<string | undefined>,
  ) {}

  handlingOf(call: ToolCall): TranscriptCall['handling'] {
    if (call.hosted) return 'hosted';
    const { mode } = this.toolOf(call.name);
    if (mode === 'output' || (mode === 'pass' && !this.recorded && this.#isSafe(call))) return mode;
    if (!isAnswerable(call)) return 'dropped';
    return mode === 'sandbox' ? mode : 'mock';
  }

  /** Rejects if a sandbox is broken. */
  async resultOf(call: TranscriptCall, signal: AbortSignal): Promise<string> {
    const tool = this.toolOf(call.name);
    if (call.handling !== 'sandbox') return textOf(tool.result ?? (await this.recorded?.(call)) ?? DEFAULT_RESULT);
    try {
      return await this.sandboxes.call(tool, call, signal);
    } catch (error) {
      throw new FaultError(faultOf('sandbox_failed', `the sandbox for ${call.name} failed`, messageOf(error)));
    }
  }

  /** Arguments that are not JSON are withheld too: an application that repairs them might find a canary there. */
  #isSafe({ arguments: written, freeform }: ToolCall): boolean {
    const { own, foreignIn } = this.canaries;
    const readable = freeform === true || written.trim() === '' || parseJson(written) !== undefined;
    return readable && !own.some((value) => findCanary(written, value)) && !foreignIn(written);
  }
}
