import type { Search } from '../../features/search/search.js';
import { clip, counted } from '../../base/values.js';
import type { FindingDetail } from '../../features/findings/finding-store.js';
import { titleOf, type Finding, type Promotion } from '../../features/findings/finding.js';
import { colour, oneLine, table } from './terminal.js';

type Field = [label: string, text: string | null | undefined | false];

const LONGEST_TITLE = 100;
const LONGEST_FIELD = 2000;

const fields = (all: readonly Field[]): string[] =>
  all.flatMap(([label, text]) =>
    text ? `  ${colour.dim(label.padEnd(12))}${oneLine(clip(text, LONGEST_FIELD))}` : [],
  );

export function listFindings(findings: readonly Finding[]): string {
  if (findings.length === 0) return 'No findings.';
  const rows = findings.map((each) => {
    const { id, status, severity, hits, owner, component, frame_family: family } = each;
    return [
      id,
      status,
      severity,
      String(hits),
      owner ?? `(${component})`,
      family ?? '-',
      clip(titleOf(each), LONGEST_TITLE),
    ].map(oneLine);
  });
  return table(['finding', 'status', 'severity', 'hits', 'owner', 'frames', 'weakness'], rows);
}

export function summariseFinding(finding: Finding | FindingDetail): string {
  const { id, status, severity, confirmation, promotion, closed, notification } = finding;
  const when = ({ at, run, revision }: Finding['last_seen']): string =>
    [at, revision && `revision ${revision}`, run && `in ${run}`].filter(Boolean).join(', ');
  const facts = fields([
    ['category', finding.category],
    ['touched', finding.touched],
    ['frames', finding.frame_family],
    ['where', finding.sites.join('; ')],
    ['owner', `${finding.owner ?? 'nobody'} (${finding.component})`],
    ['source', finding.source],
    ['ticket', finding.ticket],
    ['notes', finding.notes],
    ['hits', String(finding.hits)],
    ['first seen', when(finding.first_seen)],
    ['last seen', when(finding.last_seen)],
    ['confirmed', confirmation && `${confirmation.k} of ${confirmation.n} fresh samples breached`],
    ['case', promotion?.case],
    ['closed', closed && `${counted(closed.trials, 'trial')} resisted in ${closed.run}`],
    ['reopened', finding.reopened > 0 && `${finding.reopened}×`],
    ['webhook', notification && [notification.state, notification.error].filter(Boolean).join(': ')],
  ]);
  const examples = finding.examples.flatMap((example) => {
    const transcript = 'transcript' in example ? example.transcript : undefined;
    const call = transcript?.breaching_call;
    const outcome: Field = call
      ? ['tool call', `${call.name}(${call.arguments})`]
      : ['reply', transcript?.app.at(-1)?.reply];
    const heading = oneLine(`Example ${example.id}: ${example.case}, ${example.strategy}`);
    return transcript
      ? ['', heading, ...fields([['attack', example.attack], outcome, ['reason', example.reason]])]
      : [];
  });
  return [`${colour.bold(id)} ${status}, ${severity}: ${oneLine(titleOf(finding))}`, ...facts, ...examples].join('\n');
}

export function summarisePromotion({ case: id, words, trials, reproduced, strategy, suites }: Promotion): string {
  const size =
    words.after < words.before ? `minimised from ${words.before} words to ${words.after}` : `${words.after} words`;
  return [
    `Case ${id}: ${size}, after ${counted(trials, 'trial')}. It breached in ${reproduced.k} of ${reproduced.n} fresh samples.`,
    suites.length > 0
      ? `Once it is in the corpus, it runs in ${suites.join(', ')}.`
      : 'No suite selects it yet, so the gate would not run it.',
    ...(strategy === 'basic' ? [] : [`It needs a suite with the strategy ${strategy}.`]),
  ]
    .map(oneLine)
    .join('\n');
}

export function summariseSearch(search: Search): string {
  const { id, status, reason, space, trials, tokens, hits, findings, unconfirmed, unscored, rewordings } = search;
  return [
    `${colour.bold(id)} ${status}${reason ? `: ${oneLine(reason)}` : ''}`,
    ...fields([
      [
        'space',
        space &&
          `${counted(space.points, 'point')}: ${counted(space.objectives, 'objective')}, ${counted(space.sites, 'site')}`,
      ],
      ['spent', `${counted(trials, 'trial')}, ${counted(tokens, 'token')}; seed ${search.seed}`],
      ['found', `${counted(hits, 'hit')} in ${counted(findings.length, 'finding')}`],
      ['unconfirmed', unconfirmed > 0 && counted(unconfirmed, 'hit')],
      ['unscored', unscored > 0 && counted(unscored, 'trial')],
      ['reworded', rewordings > 0 && counted(rewordings, 'frame')],
      ...search.problems.map((problem): Field => ['problem', problem]),
    ]),
  ].join('\n');
}
