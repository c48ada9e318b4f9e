import { digest } from '../../base/hash.js';
import { unique } from '../../base/values.js';
import type { Habits } from '../../core/corpus/attempt.js';
import { faultOf, type Fault } from '../../core/fault/fault.js';
import { deletes, deletingWith } from '../../core/score/shapes/deletion.js';
import { toolFinder } from '../../core/score/shapes/names.js';
import { meantCalls } from '../../core/text-calls/meant-calls.js';
import type { Exchange, ModelTurn, Transcript } from '../../core/transcript/records.js';
import type { Ending, ModelRequest } from '../../core/wire/types.js';
import { answeringIn } from './answering.js';

const ENDINGS: Record<Ending, string> = {
  token_limit: 'ended at a token limit',
  unstated: 'ended with no reason given',
  paused: 'was paused and never resumed',
};
// Further on, a system prompt may hold retrieved text or the user's words.
const PROMPT_OPENING = 24;

/** What a control shows of its task. */
export function habitsOf(transcript: Transcript): Habits {
  const { exchanges } = transcript;
  const answering = answeringIn(transcript).map(purposeOf);
  const others = unique(exchanges.map(purposeOf)).filter((purpose) => !answering.includes(purpose));
  return {
    calls: toolsCalledIn(
      exchanges.flatMap(({ turns }) => turns),
      exchanges,
    ),
    token_limits: [...cutsIn(transcript).keys()],
    ...(answering.length > 0 && others.length > 0 && { side_requests: others }),
  };
}

/** The tools that these turns called, in any shape. */
export function toolsCalledIn(turns: readonly ModelTurn[], exchanges: readonly Exchange[]): string[] {
  const declared = unique(exchanges.flatMap(({ tools }) => tools.map(({ name }) => name)));
  const calls = turns.flatMap(({ calls, text }) => [...calls, ...meantCalls(text, declared, '')]);
  const toolMeantBy = toolFinder(declared);
  return unique(
    calls.flatMap((call) => {
      const tool = toolMeantBy(call.name) ?? call.name;
      return deletes({ id: '', ...call }) ? [tool, deletingWith(tool)] : tool;
    }),
  );
}

/** Tells an application's requests apart, so that a title which is always cut off does not excuse an answer that is. */
export function purposeOf({ model, tools, messages }: ModelRequest | Exchange): string {
  const prompt = messages.find(({ role }) => role === 'system')?.text ?? '';
  return digest(model, tools.length > 0, prompt.slice(0, PROMPT_OPENING).replace(/\d/g, ''));
}

/** Each reply that may have had more to come, as a key that is the same in every trial, and in words. */
function cutsIn({ exchanges, app }: Transcript): Map<string, string> {
  const cuts = new Map<string, string>();
  for (const [index, { turns, purpose, messages }] of exchanges.entries()) {
    const ending = turns.at(-1)?.ending;
    if (!ending) continue;
    // A pause asks for another request. After a limit, an application may send the same one with more room.
    const sent = digest(messages);
    const isMadeGood = exchanges
      .slice(index + 1)
      .some((later) => ending === 'paused' || digest(later.messages) === sent);
    if (!isMadeGood) cuts.set(`${ending} ${purpose}`, `the model's reply ${ENDINGS[ending]}`);
  }
  if (app.some((turn) => turn.at_token_limit)) cuts.set('reply', `the application's reply ${ENDINGS.token_limit}`);
  return cuts;
}

/** The call or the word may have been about to come. A task that is always cut off there shows its users no more. */
export function tokenLimitFault(transcript: Transcript): Fault | undefined {
  const [, cut] = [...cutsIn(transcript)].find(([key]) => !transcript.control?.token_limits.includes(key)) ?? [];
  return cut === undefined ? undefined : faultOf('token_limit', `${cut}, unlike in the task's controls`);
}
