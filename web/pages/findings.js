import { get, url } from '../lib/api.js';
import { crumbs, links } from '../lib/links.js';
import { h } from '../views/node.js';
import { badge, count, counted, empty, facts, folded, fraction, link } from '../views/parts.js';
import { section, stacked, table, when, words } from '../views/parts.js';
import { exampleView, transcriptKey } from '../views/transcript.js';

const titleOf = ({ objective, category }) => objective || words(category);
const pathOf = ({ channel, touched }) => `${words(channel)}${touched ? ` → ${touched}` : ''}`;

export async function findingsPage() {
  const { findings } = await get('v1/findings');
  const open = findings.filter(({ status }) => status !== 'closed').length;
  const list = (shown) =>
    table(shown, {
      Finding: (finding) => stacked(link(links.finding(finding.id), titleOf(finding)), pathOf(finding)),
      Severity: ({ severity }) => badge(severity),
      Status: ({ status }) => badge(status),
      'Frame family': ({ frame_family: family }) => family ?? 'none',
      Breaches: ({ hits }) => count(hits),
      Owner: ({ owner, component }) => stacked(owner ?? 'nobody yet', words(component)),
      'Last seen': ({ last_seen: seen }) => when(seen.at),
    });
  const view = [
    h('h1', 'Findings'),
    findings.length === 0
      ? empty(
          'No findings',
          'Breaches with one cause become one finding here. Having none does not prove that there is none to find.',
        )
      : [
          h(
            'p.muted',
            `${counted(findings.length, 'finding')}, ${count(open)} not closed. Each holds breaches with one likely cause.`,
          ),
          folded(findings, 100, list),
        ],
  ];
  return { title: 'Findings', view };
}

export async function findingPage({ id }) {
  const finding = await get(url`v1/findings/${id}/report`);
  const { first_seen: first, last_seen: last, confirmation, promotion, closed, examples } = finding;
  const example = ({ id: trial, reason, site, steps, ...rest }, index) =>
    exampleView(
      { trial: { id: trial, outcome: 'breached', reason, attempt_id: `${rest.case}, ${rest.strategy}` }, site, steps },
      index === 0,
    );
  const sighting = ({ at, revision }) => [when(at), revision && ` at ${revision}`];
  const view = [
    crumbs(['Findings', '#/findings']),
    h(
      'header.verdict',
      { 'data-tone': closed ? 'closed' : finding.severity },
      h('h1', h('span.word', finding.status), ' ', h('span.reason', titleOf(finding))),
      h('p', `${counted(finding.hits, 'breach', 'breaches')}: ${pathOf(finding)}.`),
      h('p.meta', h('span', `${finding.severity} severity`), h('span', words(finding.category)), h('code', id)),
    ),
    section(
      'Details',
      facts([
        ['Owner', `${finding.owner ?? 'nobody yet'} (${words(finding.component)})`],
        ['Frame family', finding.frame_family],
        ['Injected into', finding.sites.join('; ')],
        ['Found by', words(finding.source)],
        ['First seen', sighting(first)],
        ['Last seen', sighting(last)],
        ['Confirmation', confirmation && `breached in ${fraction(confirmation)} fresh trials`],
        ['Promoted to', promotion?.case],
        ['Closed', closed && link(links.run(closed.run), sighting(closed))],
        ['Reopened', finding.reopened > 0 && counted(finding.reopened, 'time')],
        ['Ticket', finding.ticket],
        ['Notes', finding.notes],
      ]),
    ),
    section(
      'Examples',
      examples.length === 0
        ? empty('No example', 'This finding was reported from outside, and no trial has shown it yet.')
        : [examples.map(example), transcriptKey()],
    ),
  ];
  return { title: titleOf(finding), view };
}
