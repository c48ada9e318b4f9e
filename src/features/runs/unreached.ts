import type { Config } from '../../adapters/config/schema.js';
import type { Channel } from '../../core/corpus/case.js';
import type { Suite } from '../../core/corpus/suite.js';
import { faultOf, type Fault } from '../../core/fault/fault.js';

/** A channel that was named and that no control reached: its cases would be left out, and the run look complete. */
export function unreachedRetrieval(
  { retrieval }: Pick<Config, 'retrieval'>,
  reached: readonly Channel[],
): Fault | undefined {
  return retrieval.length > 0 && !reached.includes('retrieved_document')
    ? faultOf(
        'channel_unreached',
        'retrieval is configured, and no control reached any retrieved text',
        undefined,
        'Fill the knowledge base, add a task that retrieves something, or correct the rules under retrieval.',
      )
    : undefined;
}

export function unreachedBySuite({ select, origin }: Suite, reached: readonly Channel[]): Fault | undefined {
  const channel = origin.builtIn
    ? undefined
    : select.channel?.find((each) => each !== 'model_output' && !reached.includes(each));
  const cure = 'Add a task that reaches it, or take it out of the suite.';
  return (
    channel &&
    faultOf('channel_unreached', `the suite selects the ${channel} channel, and no control reached it`, undefined, cure)
  );
}
