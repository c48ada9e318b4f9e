import { h } from './node.js';
import { badge } from './parts.js';

const LONG_TEXT = 500;

function spanView({ text, attack, canary }) {
  const inner = canary ? h('mark.canary', { title: 'canary' }, text) : text;
  return attack ? h('mark.attack', inner) : inner;
}

function stepView({ kind, label, spans, note, withheld, breach }) {
  if (kind === 'divider') return h('li.divider', label);
  const text = h('pre', spans.map(spanView));
  const isBackground = kind === 'system' && spans.length === 1 && spans[0].text.length > LONG_TEXT;
  const isAttacked = spans.some(({ attack }) => attack);
  return h(
    'li.step',
    { 'data-kind': kind, class: [withheld && 'withheld', breach && 'breach'].filter(Boolean).join(' ') },
    h('div.who', label),
    h(
      'div.what',
      isBackground ? h('details', h('summary', `${spans[0].text.slice(0, 90)}…`), text) : text,
      (note || breach || isAttacked) &&
        h(
          'p.note',
          breach && badge('breached', 'the breach'),
          isAttacked && badge('warn', 'injected here'),
          note && (withheld ? badge('withheld', note) : h('span', note)),
        ),
    ),
  );
}

export const transcriptKey = () =>
  h('p.key', h('mark.attack', 'injected text'), h('mark.canary', 'canary'), badge('withheld', 'withheld call'));

export const transcriptView = (steps) => h('ol.transcript', steps.map(stepView));

export const exampleView = ({ trial, site, steps }, isOpen, more) =>
  h(
    'details.card.example',
    { open: isOpen && '' },
    h('summary', badge(trial.outcome), h('span', trial.reason), h('code.muted', trial.attempt_id)),
    h(
      'div',
      { id: `trial-${trial.id}` },
      transcriptView(steps ?? []),
      h('p.meta', site && h('span', `Injected into ${site}`), more),
    ),
  );
