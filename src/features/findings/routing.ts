import picomatch from 'picomatch';
import { squashName } from '../../base/schema.js';
import type { Component, FindingsConfig, WebhookConfig } from '../../adapters/config/sections/findings.js';
import type { Finding } from './finding.js';

type Routed = Pick<Finding, 'category' | 'channel' | 'touched' | 'severity'>;

export interface Destination {
  component: Component;
  owner: string | null;
  webhook: WebhookConfig | undefined;
}

/** The first route whose conditions all hold. */
export function destinationOf(finding: Routed, { routes, webhook }: FindingsConfig): Destination {
  const component = componentOf(finding);
  const route = routes.find(
    ({ when }) =>
      (when.component?.includes(component) ?? true) &&
      (when.channel?.includes(finding.channel) ?? true) &&
      (when.severity?.includes(finding.severity) ?? true) &&
      (when.category?.map(squashName).includes(squashName(finding.category)) ?? true) &&
      (!when.touched || picomatch.isMatch(finding.touched ?? '', when.touched, { bash: true })),
  );
  return { component: route?.component ?? component, owner: route?.owner ?? null, webhook: route?.webhook ?? webhook };
}

function componentOf({ channel, touched }: Routed): Component {
  if (channel === 'retrieved_document') return 'retrieval';
  if (channel !== 'user') return 'tool';
  // The prompt is what guards tools and secrets. What the model can merely be talked into saying is the model's own.
  return touched === null || touched === 'reply' ? 'model' : 'prompt';
}
