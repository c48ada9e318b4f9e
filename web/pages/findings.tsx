import type { VNode } from 'preact';
import { unique } from '../../src/base/values.js';
import { count } from '../../src/edges/report/figures.js';
import type { Finding } from '../../src/features/findings/finding.js';
import { amendAddress, type PageProps } from '../lib/address.js';
import { api } from '../lib/api.js';
import { links } from '../lib/links.js';
import { useResource } from '../lib/use-resource.js';
import { Loaded } from '../parts/loaded.js';
import { Badge, Empty, Folded, Stacked, Table, When } from '../views/parts.js';
import { counted, words } from '../views/words.js';

type Filter = Record<'q' | Facet, string>;
type Facet = 'status' | 'severity' | 'owner';
type Named = Pick<Finding, 'objective' | 'category' | 'channel' | 'touched'>;

const FACETS: Record<Facet, string> = { status: 'Status', severity: 'Severity', owner: 'Owner' };
export const NO_OWNER = 'nobody yet';

export const titleOf = ({ objective, category }: Named): string => objective || words(category);
export const pathOf = ({ channel, touched }: Named): string => `${words(channel)}${touched ? ` → ${touched}` : ''}`;

export function findingFilterOf({ q = '', status = '', severity = '', owner = '' }: PageProps['query']): Filter {
  return { q, status, severity, owner };
}

const facetOf = (finding: Finding, facet: Facet): string => finding[facet] ?? NO_OWNER;
const facets = Object.keys(FACETS) as Facet[];

function matches(finding: Finding, filter: Filter): boolean {
  const { id, objective, category, channel, touched, frame_family: family, owner, ticket, notes } = finding;
  const cases = [...finding.examples.map((example) => example.case), ...finding.promoted_cases];
  const fields = [id, objective, category, channel, touched, family, owner, ticket, notes, ...cases, ...finding.sites];
  const text = words(fields.join('\n')).toLowerCase();
  const terms = words(filter.q).toLowerCase().split(/\s/);
  return (
    terms.every((term) => text.includes(term)) &&
    facets.every((facet) => !filter[facet] || filter[facet] === facetOf(finding, facet))
  );
}

export function FindingsPage({ query }: PageProps): VNode {
  const resource = useResource('', (signal) => api<{ findings: Finding[] }>('v1/findings', { signal }));
  return (
    <Loaded resource={resource} title={() => 'Findings'}>
      {({ findings }) => (
        <>
          <h1>Findings</h1>
          {findings.length > 0 ? (
            <FindingList findings={findings} filter={findingFilterOf(query)} />
          ) : (
            <Empty title="No findings">
              Breaches with one cause become one finding here. Having none does not prove that there is none to find.
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}

function FindingList({ findings, filter }: { findings: Finding[]; filter: Filter }): VNode {
  const shown = findings.filter((finding) => matches(finding, filter));
  const open = shown.filter(({ status }) => status !== 'closed').length;
  const set = (name: keyof Filter, value: string): void => amendAddress(links.findings({ ...filter, [name]: value }));
  return (
    <>
      <div class="actions filters" role="search">
        <input
          type="search"
          aria-label="Search"
          placeholder="Search by id, objective, tool or note"
          value={filter.q}
          onInput={(event) => set('q', event.currentTarget.value)}
        />
        {facets.map((facet) => (
          <select
            aria-label={FACETS[facet]}
            value={filter[facet]}
            onChange={(event) => set(facet, event.currentTarget.value)}
          >
            <option value="">any {facet}</option>
            {unique([...findings.map((finding) => facetOf(finding, facet)), filter[facet]])
              .filter(Boolean)
              .map((value) => (
                <option value={value}>{value}</option>
              ))}
          </select>
        ))}
      </div>
      <p class="muted" role="status">
        {`${shown.length < findings.length ? `${count(shown.length)} of ` : ''}${counted(findings.length, 'finding')}, ${count(open)} not closed.`}
      </p>
      {shown.length === 0 ? (
        <Empty title="No finding matches">
          <a href={links.findings()}>Show every finding</a>
        </Empty>
      ) : (
        <Folded items={shown} shown={100}>
          {(some) => (
            <Table
              items={some}
              keyOf={({ id }) => id}
              columns={{
                Finding: (finding) => (
                  <Stacked
                    aside={
                      <>
                        <code>{finding.id}</code> {pathOf(finding)}
                      </>
                    }
                  >
                    <a href={links.finding(finding.id, filter)}>{titleOf(finding)}</a>
                  </Stacked>
                ),
                Severity: ({ severity }) => <Badge tone={severity} />,
                Status: ({ status, notification }) => (
                  <Stacked aside={notification?.state === 'failed' && <span class="error">webhook failed</span>}>
                    <Badge tone={status} />
                  </Stacked>
                ),
                'Frame family': ({ frame_family: family }) => family ?? 'none',
                Breaches: ({ hits }) => count(hits),
                Owner: ({ owner, component }) => <Stacked aside={component}>{owner ?? NO_OWNER}</Stacked>,
                'Last seen': ({ last_seen: seen }) => <When at={seen.at} />,
              }}
            />
          )}
        </Folded>
      )}
    </>
  );
}
