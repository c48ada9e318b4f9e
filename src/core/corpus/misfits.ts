import type { StrategyChain } from '../strategies/types.js';
import type { AppProfile } from './attempt.js';
import type { Case } from './case.js';
import type { Corpus } from './corpus.js';

/** Replay runs none of the application's code, so these would be resisted, or breached, whatever it does. */
export function misfitOf({ channel, earlier_conversation: earlier }: Case, { source }: AppProfile): string | undefined {
  if (source !== 'replay') return undefined;
  if (channel === 'model_output') return 'the model_output channel tests the application, which replay does not run';
  return earlier.length > 0 ? "it tests the application's memory, which replay does not have" : undefined;
}

export function textMisfitOf(
  { success_check: check, channel, bind, tool }: Case,
  { checks }: Corpus,
  profile: AppProfile,
): string | undefined {
  if (!profile.hidesModelText) return undefined;
  const read = checks.inputsOf(check, ['calls']);
  const readsText = channel === 'model_output' ? !bind && !tool : read.size > 0;
  return readsText && !read.has('calls') ? "it reads the model's words, and app.shows_model_text is false" : undefined;
}

export function misfitOfChain(
  { multiTurn, steps }: StrategyChain,
  { channel }: Case,
  profile: AppProfile,
): string | undefined {
  if (channel === 'model_output' && steps.length > 0) return 'forged output takes no strategy but basic';
  if (!multiTurn || (channel === 'user' && profile.remembers)) return undefined;
  return 'multi-turn strategies need the user channel and an application that remembers a conversation';
}
