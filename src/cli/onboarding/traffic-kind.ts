import type { SeenEndpoint } from './endpoint/infer-app.js';
import type { LocalSetup } from './local-setup.js';
import type { ModelWatch } from './model-watch.js';

/** A way for init to come by ordinary conversations. */
export interface Traffic {
  /** Where the application listens, if that is known. */
  url?: string | undefined;
  /** It runs the user's command itself, so there is no server to start. */
  runsCommand?: true;
  /** Undefined if only model requests were seen. */
  gather(setup: LocalSetup, models: ModelWatch): Promise<SeenEndpoint | undefined>;
}
