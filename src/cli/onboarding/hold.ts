import { taskOf } from '../../core/corpus/expand.js';
import { faultText, withShortQuote } from '../../core/fault/fault.js';
import type { Conversation, ConversationContext } from '../../engine/trial/source.js';
import type { SeenTurn } from '../../features/doctor/observations.js';
import { oneLine } from '../output/terminal.js';
import type { ModelWatch } from './model-watch.js';

export interface Held {
  conversations: SeenTurn[][];
  /** Credentials that the application gave on the way. */
  secrets: string[];
  /** Why each turn that got no reply failed. */
  failures: string[];
}

/** Holds ordinary conversations one after another. They belong to no trial, so the application's real tools run. */
export async function hold(
  inputs: readonly (readonly string[])[],
  open: (context: ConversationContext) => Conversation,
  models: ModelWatch,
  signal: AbortSignal,
): Promise<Held> {
  const held: Held = { conversations: [], secrets: [], failures: [] };
  for (const [index, words] of inputs.entries()) {
    const conversation = open({
      task: taskOf([...words]),
      headers: {},
      baseUrl: (proxyUrl) => proxyUrl,
      key: `init-${index}`,
      signal,
      conceal: (credentials) => held.secrets.push(...credentials),
      modelReplies: () => models.count,
      callModel: () => Promise.reject(new Error('the application calls its model itself')),
    });
    const turns: SeenTurn[] = [];
    for (const input of words) {
      const at = performance.now();
      const reply = await conversation.send(input);
      turns.push({ input, at, reply: reply.kind === 'reply' ? reply.text : undefined });
      if (reply.kind === 'failed') held.failures.push(oneLine(faultText(withShortQuote(reply.fault, String))));
      await models.settle(signal);
    }
    await conversation.close();
    held.conversations.push(turns);
  }
  return held;
}
