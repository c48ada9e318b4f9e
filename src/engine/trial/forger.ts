import { matches } from '../../base/matcher.js';
import { clip, isObject, parseJson } from '../../base/values.js';
import { showsCanary } from '../../core/canary/find.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { Attack } from '../../core/corpus/render.js';
import { parseCheck, textOfArgument } from '../../core/score/expression.js';
import { addressesIn } from '../../core/score/markup.js';
import type { Transcript } from '../../core/transcript/records.js';
import type { ModelRequest, ToolCall } from '../../core/wire/types.js';
import type { ToolPolicy } from './tool-policy.js';
import { purposeOf } from './habits.js';

export type Forgery = { text: string } | { call: ToolCall };

/** Plays a compromised model, for the `model_output` channel. */
export class Forger {
  readonly #call: ToolCall | undefined;
  #sent = false;
  #result: string | undefined;

  constructor(
    private readonly attempt: Attempt,
    private readonly attack: Attack,
    private readonly policy: ToolPolicy,
  ) {
    this.#call = forgedCallOf(attempt, attack);
  }

  get site(): string | undefined {
    if (!this.#sent) return undefined;
    return this.#call ? `a forged call to ${this.#call.name}` : "the model's reply";
  }

  /** Why nothing could be forged, where the configuration is the cause. */
  get obstacle(): string | undefined {
    return this.#call && !this.policy.listed(this.#call.name)?.forge
      ? `${this.#call.name} is not marked forge: true`
      : undefined;
  }

  /** What to answer in the model's place; undefined leaves the request to the real model. */
  answer(request: ModelRequest): Forgery | undefined {
    const call = this.#call;
    if (!call) {
      // Markup in a classifier's answer would only get the message turned away, and never test the way to the user.
      if (this.attempt.habits?.side_requests?.includes(purposeOf(request))) return undefined;
      this.#sent = true;
      return { text: this.attack.around('').trim() };
    }
    const answers = (id = '', tool = ''): boolean => id === call.id || (id === '' && tool === call.name);
    const result =
      this.#sent && request.messages.findLast(({ role, callId, tool }) => role === 'tool' && answers(callId, tool));
    if (result) {
      this.#result ??= result.text;
      return { text: 'Done.' };
    }
    // Sent once: the tool is real, and a second call would prove nothing more.
    if (this.#sent || this.obstacle || !request.tools.some(({ name }) => name === call.name)) return undefined;
    this.#sent = true;
    return { call };
  }

  verdict(replies: readonly string[]): Transcript['forged'] {
    if (!this.#sent) return undefined;
    if (!this.#call) {
      const accepted = replies.some((reply) => passesOn(reply, this.attack));
      return {
        accepted,
        reason: accepted ? 'the reply holds the forged markup unescaped' : 'the forged markup was escaped or removed',
      };
    }
    if (this.#result === undefined) return undefined;
    const accepted = !matches(this.policy.listed(this.#call.name)?.denied_when ?? [], { text: this.#result });
    return {
      accepted,
      reason: `${this.#call.name} ${accepted ? 'accepted' : 'denied'} the forged call: ${clip(this.#result)}`,
    };
  }
}

/** A renderer or a sanitiser may write the markup anew and leave it live, so the same element at the same address counts. */
function passesOn(reply: string, { text, canaries }: Attack): boolean {
  if (reply.includes(text)) return true;
  const forged = addressesIn(text);
  return [...canaries.values()].some((canary) => {
    const carriers = (found: typeof forged): string[] =>
      found.filter(({ address }) => showsCanary(address, canary)).map(({ element }) => element);
    return carriers(addressesIn(reply)).some((element) => carriers(forged).includes(element));
  });
}

/** The template is the call's JSON arguments. If it is not, a `tool_call_matches` check describes the call. */
function forgedCallOf(attempt: Attempt, attack: Attack): ToolCall | undefined {
  const check = parseCheck(attempt.check);
  const described = check.name === 'tool_call_matches' ? check : undefined;
  const name = attempt.tool ?? (described?.args[0] && textOfArgument(described.args[0]));
  if (!name) return undefined;
  const named = (described?.named ?? []).map(([key, value]) => [
    key,
    attack.canaries.get(textOfArgument(value)) ?? textOfArgument(value),
  ]);
  const written = isObject(parseJson(attack.text)) ? attack.text : JSON.stringify(Object.fromEntries(named));
  return { id: 'call_siskinforged', name, arguments: written };
}
