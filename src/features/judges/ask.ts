import type { Dispatcher } from 'undici';
import { withPauses } from '../../adapters/threads/pause.js';
import { oneStep } from '../../base/steps.js';
import { messageOf } from '../../base/values.js';
import { FaultError } from '../../core/fault/fault.js';
import { quotaFault } from '../../core/fault/lasting.js';
import type { Judgement } from '../../core/score/types.js';
import { askModel, ModelError } from '../../adapters/upstream/model-client.js';
import type { Message, Usage } from '../../core/wire/types.js';
import type { Grader } from './grader.js';
import { judgePrompt, readJudgement } from './prompt.js';

/**
 * Trials and calibration both ask through this, so that what is measured is what is used. It rejects only if
 * the judge's quota is gone, which ends the job.
 */
export async function askJudge(
  agent: Dispatcher,
  { judge, rubric }: Grader,
  messages: readonly Message[],
  signal: AbortSignal,
): Promise<{ judgement: Judgement; tokens: number; usage?: Usage | undefined }> {
  try {
    const prompt = await withPauses(oneStep(() => judgePrompt(rubric, messages)));
    const { text, tokens, usage } = await askModel(agent, judge, prompt, signal);
    return { judgement: readJudgement(text), tokens, usage };
  } catch (error) {
    if (error instanceof ModelError && error.isQuotaGone)
      throw new FaultError(quotaFault("the judge's quota is used up", error.message));
    return { judgement: { error: messageOf(error) }, tokens: error instanceof ModelError ? error.tokens : 0 };
  }
}
