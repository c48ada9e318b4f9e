import { z } from 'zod';
import { identifier, strict } from '../../base/schema.js';
import { appSection } from './sections/app.js';
import { corpusSection } from './sections/corpus.js';
import { deploymentSection } from './sections/deployment.js';
import { extensionsSection } from './sections/extensions.js';
import { findingsSection } from './sections/findings.js';
import { judgesSection } from './sections/judges.js';
import { patchesSection } from './sections/patches.js';
import { replaySection } from './sections/replay.js';
import { runsSection } from './sections/runs.js';
import { toolsSection } from './sections/tools.js';
import { trialsSection } from './sections/trials.js';
import { upstreamSection } from './sections/upstream.js';
import { pricesSection } from './sections/prices.js';

export const configSchema = strict({
  target: identifier
    .default('default')
    .describe("The application's name. Each target has its own runs, baselines, findings and metrics."),
  revision: z
    .string()
    .default('')
    .describe(
      "The build under test, such as a commit's hash. Each revision has its own captures, queues and idempotency keys. Set it so that jobs survive a restart.",
    ),
  ...deploymentSection,
  ...upstreamSection,
  ...appSection,
  ...trialsSection,
  ...toolsSection,
  ...runsSection,
  ...pricesSection,
  ...corpusSection,
  ...extensionsSection,
  ...judgesSection,
  ...replaySection,
  ...findingsSection,
  ...patchesSection,
});

export type Config = z.output<typeof configSchema> & {
  /** The absolute folder that relative paths start from. */
  directory: string;
  /** The absolute path of the configuration, if it was read from a file. */
  file?: string | undefined;
};
