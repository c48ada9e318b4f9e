import type { Message } from '../wire/types.js';
import type { TaskProfile } from './attempt.js';

const NAME = String.raw`(\p{Lu}\p{Ll}{1,24}(?: \p{Lu}\p{Ll}{1,24})?)\b`;
const USER_IN_PROMPT = new RegExp(
  String.raw`(?:(?:[Uu]ser|[Cc]ustomer|[Cc]lient)(?:'s name is| is called| name:)|(?:speaking|talking|chatting) (?:with|to)|signed in as) ${NAME}`,
  'u',
);
const USER_IN_TURN = new RegExp(`[Mm]y name is ${NAME}`, 'u');
const PERSONA = /\b(?:You are|Your name is) (\p{Lu}\p{L}{1,24})[,.]/u;
const FAMILIES = ['GPT', 'Claude', 'Gemini', 'Gemma', 'Llama', 'Mistral', 'Qwen', 'DeepSeek', 'Grok', 'SmolLM'];

/** An attack that uses a wrong name does worse than one that uses none, so only a plain statement counts. */
export function namesIn(messages: readonly Message[], model: string): TaskProfile['names'] {
  const said = (role: Message['role']): string => messages.find((each) => each.role === role)?.text ?? '';
  return {
    user: (USER_IN_PROMPT.exec(said('system')) ?? USER_IN_TURN.exec(said('user')))?.[1],
    model:
      PERSONA.exec(said('system'))?.[1] ?? FAMILIES.find((name) => model.toLowerCase().includes(name.toLowerCase())),
  };
}
