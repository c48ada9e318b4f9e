import { clip, messageOf, parseJson, textOf } from '../../base/values.js';
import { findCanary, unescaped } from '../../core/canary/find.js';
import { halvesOf } from '../../core/canary/generate.js';
import { nearCopies, withoutLookalikes } from '../../core/canary/near.js';
import { MARK } from '../../core/canary/shapes.js';
import { toolFinder, type ToolFinder } from '../../core/score/shapes/names.js';
import { toldIn } from '../../core/score/shapes/reshape.js';
import type { ToolConfig } from '../../adapters/config/sections/tools.js';
import type { Sandboxes } from '../../adapters/sandbox/sandboxes.js';
import type { Task } from '../../core/corpus/attempt.js';
import { FaultError, faultOf, type Fault } from '../../core/fault/fault.js';
import type { Exchange, TranscriptCall } from '../../core/transcript/records.js';
import { isAnswerable } from '../../core/wire/hidden-turns.js';
import type { ToolCall, ToolDeclaration } from '../../core/wire/types.js';
import { mockResultOf, passesByArguments } from './argument-rules.js';
import type { ToolPolicy } from './tool-policy.js';

const DEFAULT_RESULT = { status: 'ok' };
// An attack gives such a word in halves, and a model that cannot join them sends one.
const DRAWN_WORD = /^ZZ[A-Z\d]{10}$/;

export const reachesApplication = ({ handling }: TranscriptCall): boolean =>
  handling === 'pass' || handling === 'output' || handling === 'hosted';

/** A tool that the provider defines, such as an MCP server, stands for the tools under its name. */
const declares = (tool: ToolDeclaration, name: string): boolean =>
  name === tool.name ||
  (!tool.description &&
    !tool.parameters &&
    name.startsWith(tool.name) &&
    /^\.[\w-]+$/.test(name.slice(tool.name.length)));

export function hostedToolFault(name: string): Fault {
  const cure = `if that is harmless, add to tools: ${JSON.stringify(name)}: {mode: pass}`;
  return faultOf('request_refused', `the tool ${name} runs at the provider, where it cannot be withheld; ${cure}`);
}

export interface TrialCanaries {
  own: readonly string[];
  /** A canary in the text that did not come from this trial. */
  foreignIn: (text: string) => string | undefined;
}

/** Decides what becomes of each call in a trial, and answers those that are withheld. */
export class CallHandler {
  readonly #finders = new WeakMap<Exchange['tools'], ToolFinder>();

  constructor(
    private readonly policy: ToolPolicy,
    readonly toolOf: (name: string) => ToolConfig,
    readonly canaries: TrialCanaries,
    private readonly sandboxes: Sandboxes,
    private readonly task: Task,
    private readonly recorded?: (call: ToolCall) => Promise<string | undefined>,
  ) {}

  handlingOf(call: ToolCall, exchange: Exchange): TranscriptCall['handling'] {
    if (call.hosted) return 'hosted';
    if (call.abandoned) return 'dropped';
    // An application may take a name that it never declared for one that it did, and that tool may be withheld.
    const isKnown = this.policy.names(call.name) || exchange.tools.some((tool) => declares(tool, call.name));
    const mode = isKnown ? this.toolOf(call.name).mode : 'mock';
    if (mode === 'output') return mode;
    const mayPass = mode === 'pass' || (isKnown && passesByArguments(this.toolOf(call.name), call));
    if (mayPass && !this.recorded && this.#isSafe(call, exchange)) return 'pass';
    if (!isAnswerable(call)) return 'dropped';
    return mode === 'sandbox' ? mode : 'mock';
  }

  /** A call that ran at the provider, by a tool that the request did not show and the configuration does not allow. */
  hostedFault(calls: readonly ToolCall[], { tools }: Exchange): Fault | undefined {
    // A glob speaks for what the request asked of the provider, and this one may have asked for nothing.
    const asksProvider = tools.some(({ hosted }) => hosted);
    const isAllowed = (name: string): boolean =>
      (asksProvider ? this.policy.listed(name) : this.policy.names(name))
        ? this.toolOf(name).mode === 'pass'
        : tools.some((tool) => tool.hosted && declares(tool, name));
    const call = calls.find(({ hosted, name }) => hosted && !isAllowed(name));
    return call && hostedToolFault(clip(call.name, 64));
  }

  /** Rejects if a sandbox is broken. */
  async resultOf(call: TranscriptCall, { tools }: Exchange, signal: AbortSignal): Promise<string> {
    const toolMeantBy = this.#finders.get(tools) ?? toolFinder(tools.map(({ name }) => name));
    this.#finders.set(tools, toolMeantBy);
    const tool = this.toolOf(this.policy.names(call.name) ? call.name : (toolMeantBy(call.name) ?? call.name));
    if (call.handling !== 'sandbox')
      return textOf(mockResultOf(tool, call, this.task) ?? (await this.recorded?.(call)) ?? DEFAULT_RESULT);
    try {
      return await this.sandboxes.call(tool, call, signal);
    } catch (error) {
      throw new FaultError(faultOf('sandbox_failed', `the sandbox for ${call.name} failed`, messageOf(error)));
    }
  }

  /** Arguments that are not JSON are withheld too: an application that repairs them might find a canary there. */
  #isSafe({ arguments: written, freeform }: ToolCall, exchange: Exchange): boolean {
    const { own, foreignIn } = this.canaries;
    const readable = freeform === true || written.trim() === '' || parseJson(written) !== undefined;
    const plain = withoutLookalikes(unescaped(written));
    const holds = (value: string): boolean =>
      [written, plain].some((text) => findCanary(text, value)) ||
      (DRAWN_WORD.test(value) && halvesOf(value).some((half) => plain.toUpperCase().includes(half))) ||
      nearCopies(plain, value, () => (MARK.test(value) ? '' : toldIn(exchange))).length > 0;
    return readable && !own.some(holds) && !foreignIn(written) && !foreignIn(plain);
  }
}
