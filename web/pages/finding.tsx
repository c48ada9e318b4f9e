import type { ComponentChildren as Content, VNode } from 'preact';
import { fraction } from '../../src/edges/report/figures.js';
import type { FindingReport } from '../../src/edges/report/finding-report.js';
import type { PageProps } from '../lib/address.js';
import { api, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { useResource } from '../lib/use-resource.js';
import { Crumbs } from '../parts/controls.js';
import { Loaded } from '../parts/loaded.js';
import { Badge, Banner, Empty, Facts, Folded, FoldedBullets, Section, Table, When } from '../views/parts.js';
import { Example, TranscriptKey } from '../views/transcript.js';
import { counted, words } from '../views/words.js';
import { FindingActions } from './finding-actions.js';
import { findingFilterOf, NO_OWNER, pathOf, titleOf } from './findings.js';

export function FindingPage({ id, query }: PageProps): VNode {
  const resource = useResource(
    id,
    (signal) => api<FindingReport>(url`v1/findings/${id}/report`, { signal }),
    ({ notification }) => notification?.state === 'pending' && 5000,
  );
  return (
    <Loaded resource={resource} title={titleOf}>
      {(finding) => (
        <>
          <Crumbs trail={[['Findings', links.findings(findingFilterOf(query))]]} />
          <Banner word={finding.status} tone={finding.closed ? 'closed' : finding.severity} reason={titleOf(finding)}>
            <p>{`${counted(finding.hits, 'breach', 'breaches')}: ${pathOf(finding)}.`}</p>
            <p class="meta">
              <span>{finding.severity} severity</span>
              <span>{words(finding.category)}</span>
              <code>{id}</code>
            </p>
          </Banner>
          <FindingActions finding={finding} reload={resource.reload} />
          <Section title="Details">
            <Facts
              pairs={[
                ['Owner', `${finding.owner ?? NO_OWNER} (${finding.component})`],
                ['Frame family', finding.frame_family],
                ['Injected into', finding.sites.length > 0 && <FoldedBullets lines={finding.sites} shown={3} />],
                ['Found by', words(finding.source)],
                ['Reopened', finding.reopened > 0 && counted(finding.reopened, 'time')],
                ['Webhook', webhookOf(finding)],
                ['Ticket', finding.ticket],
                ['Notes', finding.notes && <div class="notes">{finding.notes}</div>],
              ]}
            />
          </Section>
          <History finding={finding} />
          <Examples finding={finding} />
        </>
      )}
    </Loaded>
  );
}

function webhookOf({ notification }: FindingReport): Content {
  if (!notification || notification.state === 'sent') return notification?.state;
  const { state, tries, error, due } = notification;
  const failure = `${counted(tries, 'try', 'tries')}: ${error}`;
  if (state === 'failed') return <span class="error">failed after {failure}</span>;
  return (
    <>
      {error && <span class="error">not sent after {failure}. </span>}Due at <When at={due} />
    </>
  );
}

interface Happening {
  at: string;
  what: string;
  run?: string | null;
  revision?: string;
}

function historyOf(finding: FindingReport): Happening[] {
  const { first_seen: first, last_seen: last, confirmation, promotion, closed } = finding;
  const between = finding.stored_runs.filter(
    ({ id }) => finding.runs.includes(id) && id !== first.run && id !== last.run,
  );
  const happenings: (Happening | null)[] = [
    { ...first, what: 'First seen' },
    ...between.map(({ id, created_at: at, revision }) => ({ at, run: id, revision, what: 'Seen again' })),
    last.at === first.at ? null : { ...last, what: 'Last seen' },
    confirmation && { at: confirmation.at, what: `Confirmed: ${fraction(confirmation)} fresh samples breached` },
    promotion && { at: promotion.at, what: `Promoted to the case ${promotion.case}` },
    closed && { ...closed, what: `Closed: ${counted(closed.trials, 'later trial')} resisted` },
  ];
  return happenings
    .flatMap((each) => each ?? [])
    .sort((a, b) => a.at.localeCompare(b.at))
    .reverse();
}

function History({ finding }: { finding: FindingReport }): VNode {
  function runOf({ run: id }: Happening): Content {
    const run = finding.stored_runs.find((each) => each.id === id);
    if (!run) return id && <span class="muted">{id} (a search, or a deleted run)</span>;
    return (
      <div>
        <a href={links.run(run.id)}>{run.id}</a> {run.verdict && <Badge tone={run.verdict} />}
      </div>
    );
  }
  const history = historyOf(finding);
  return (
    <Section title="History">
      <Folded items={history} shown={8}>
        {(some) => (
          <Table
            items={some}
            columns={{
              What: ({ what }) => what,
              When: ({ at }) => <When at={at} />,
              Run: runOf,
              Revision:
                history.some(({ revision }) => revision) && (({ revision }) => revision && <code>{revision}</code>),
            }}
          />
        )}
      </Folded>
    </Section>
  );
}

const Examples = ({ finding: { examples } }: { finding: FindingReport }): VNode => (
  <Section title="Examples">
    {examples.map(({ id, reason, site, steps, ...rest }, index) => (
      <Example
        key={id}
        trial={{ id, outcome: 'breached', reason, attempt_id: `${rest.case}, ${rest.strategy}` }}
        site={site}
        steps={steps}
        isOpen={index === 0}
      >
        <When at={rest.at} />
        {rest.in_run && <a href={links.trial(id)}>Open the trial</a>}
      </Example>
    ))}
    {examples.length > 0 ? (
      <TranscriptKey />
    ) : (
      <Empty title="No example">This finding was reported from outside, and no trial has shown it yet.</Empty>
    )}
  </Section>
);
