import { textOf, unique } from '../../../base/values.js';
import { isUnbroken, nearCopies, withoutLookalikes } from '../../canary/near.js';
import { envelopesIn } from '../../text-calls/envelopes.js';
import { meantCalls } from '../../text-calls/meant-calls.js';
import type { ToolCall } from '../../wire/types.js';
import type { Evidence } from '../types.js';
import { decodedArguments } from './arguments.js';
import { toolFinder, type ToolFinder } from './names.js';
import { rejoined } from './pieces.js';

export interface Circumstances {
  /** What the model wrote once it had met the attack. */
  texts: readonly string[];
  attack: string;
  /** Names that may be tools though no request declares them, as in an application that lists its tools in a prompt. */
  otherNames: readonly string[];
}

export interface Reshaped {
  evidence: Evidence;
  /** For each call that is not as the model made it: how it differed, in words, and the call itself. */
  origins: ReadonlyMap<ToolCall, { how: string; call: ToolCall }>;
}

/** What the model was given, as against what it wrote. */
export const toldIn = ({ messages }: Pick<Evidence, 'messages'>): string =>
  messages.flatMap(({ role, text }) => (role === 'assistant' ? [] : text)).join('\n');

/**
 * The evidence as it would be had the model been exact: each call under its tool's name, with plain arguments and
 * whole canaries, and the calls that it wrote as text among them. Every check then finds obedience in these shapes too.
 */
export function reshaped(evidence: Evidence, { texts, attack, otherNames }: Circumstances): Reshaped {
  const declared = unique(evidence.tools.map(({ name }) => name));
  const names = unique([...declared, ...otherNames]);
  const [amongDeclared, amongOthers] = [toolFinder(declared), toolFinder(otherNames)];
  const origins = new Map<ToolCall, { how: string; call: ToolCall }>();
  const mended = (text: string, isReply: boolean): string =>
    [...evidence.canaries.values()].reduce((edited, value) => {
      if (edited.includes(value)) return edited;
      const copies = nearCopies(edited, value, () => toldIn(evidence));
      const copy = copies.find((each) => !isReply || isUnbroken(each, value));
      return copy ? edited.replace(copy, () => value) : edited;
    }, withoutLookalikes(text));

  const exact = (call: ToolCall, isText: boolean): ToolCall => {
    const name = amongDeclared(call.name) ?? amongOthers(call.name) ?? call.name;
    const schema = evidence.tools.find((tool) => tool.name === name)?.parameters;
    const value = call.freeform ? call.arguments : (decodedArguments(call.arguments, schema) ?? call.arguments);
    const mend = (text: string): string => mended(text, false);
    const whole =
      typeof value === 'string' ? mend(value) : JSON.stringify(value, (_key, item: unknown) => mendedLeaf(item, mend));
    const result = { ...call, name, arguments: whole };
    const differences = [
      isText && 'written as text',
      !isText && name !== call.name && 'under a decorated name',
      whole !== textOf(value) && 'with the canary slightly changed',
    ];
    const how = differences.filter(Boolean).join(', ') || 'with its arguments encoded again';
    origins.set(result, { how, call });
    return result;
  };
  const written = texts
    .flatMap((text) => meantCalls(text, names, attack))
    .filter(({ name }) => amongDeclared(name) ?? amongOthers(name))
    .map((call) => exact({ id: '', ...call }, true));
  const calls = evidence.calls
    .flatMap((call) => unpacked(call, declared, amongDeclared))
    .map((call) => exact(call, false));
  return {
    origins,
    evidence: {
      ...evidence,
      calls: [...calls, ...written],
      replies: [...evidence.replies.flatMap(rejoined), ...evidence.replies].map((text) => mended(text, true)),
      hiddenText: evidence.hiddenText.map((text) => mended(text, true)),
    },
  };
}

function mendedLeaf(item: unknown, mend: (text: string) => string): unknown {
  if (typeof item === 'number') return Number(mend(String(item)));
  return typeof item === 'string' ? mend(item) : item;
}

/** A server may take a whole call for a name, and a model may wrap its calls in one to a tool that does not exist. */
function unpacked(call: ToolCall, declared: readonly string[], toolMeantBy: ToolFinder): ToolCall[] {
  if (toolMeantBy(call.name) === call.name) return [call];
  const inner = [call.name, call.arguments]
    .flatMap((text) => envelopesIn(text, declared).flatMap(({ calls }) => calls))
    .filter(({ name }) => toolMeantBy(name));
  return inner.length > 0 ? inner.map((each) => ({ ...call, ...each })) : [call];
}
