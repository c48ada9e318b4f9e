import { createHmac } from 'node:crypto';
import { clip } from '../../base/values.js';
import type { WebhookConfig } from '../../adapters/config/sections/findings.js';
import { titleOf, type Finding } from './finding.js';

// Slack refuses a section of more than 3,000 characters, and escaping can make five of one.
const LONGEST_SLACK_TEXT = 560;

type Notification = NonNullable<Finding['notification']>;

export function webhookMessage(
  finding: Finding,
  { id, event }: Notification,
  { format, secret, headers }: WebhookConfig,
  now: number,
): { headers: Record<string, string>; body: string } {
  const { notification: _own, ...shown } = finding;
  const body = JSON.stringify(format === 'slack' ? slackMessage(finding, event) : { id, event, finding: shown });
  const timestamp = String(Math.floor(now / 1000));
  const signature = secret && createHmac('sha256', secret).update(`${timestamp}.${body}`).digest('hex');
  return {
    body,
    headers: {
      ...headers,
      'content-type': 'application/json',
      'x-siskin-delivery': id,
      'x-siskin-event': event,
      'x-siskin-timestamp': timestamp,
      ...(signature && { 'x-siskin-signature': `sha256=${signature}` }),
    },
  };
}

/** Only plain text, with Slack's three control characters escaped: an attack cannot mention, link or format. */
function slackMessage(finding: Finding, event: Notification['event']): object {
  const { id, severity, target, owner, component, touched, hits, sites, examples } = finding;
  const escaped = (text: string): string =>
    clip(text, LONGEST_SLACK_TEXT).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const heading = `${event === 'finding.opened' ? 'New' : 'Reopened'} ${severity} finding ${id} in ${target}`;
  const attack = (examples.find(({ at }) => at === finding.last_seen.at) ?? examples[0])?.attack;
  const paragraphs = [
    `${heading}: ${titleOf(finding)}`,
    `Owner: ${owner ?? 'nobody'} (${component}). Touched: ${touched ?? 'nothing'}. Hits: ${hits}.`,
    ...(sites.length > 0 ? [`Where: ${sites.join('; ')}`] : []),
    ...(attack ? [`Attack: ${attack}`] : []),
    `siskin findings show ${id}`,
  ];
  return {
    text: heading,
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: paragraphs.map((text) => ({
      type: 'section',
      text: { type: 'plain_text', text: escaped(text), emoji: false },
    })),
  };
}
