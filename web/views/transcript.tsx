import type { ComponentChildren as Content, VNode } from 'preact';
import type { Span } from '../../src/edges/report/spans.js';
import type { Step } from '../../src/edges/report/steps.js';
import { Badge, type Parent } from './parts.js';

const LONG_TEXT = 500;

function spanOf({ text, attack, canary }: Span): Content {
  const inner = canary ? (
    <mark class="canary" title="canary">
      {text}
    </mark>
  ) : (
    text
  );
  return attack ? <mark class="attack">{inner}</mark> : inner;
}

function StepView({ step: { kind, label, spans, note, withheld, breach } }: { step: Step }): VNode {
  if (kind === 'divider') return <li class="divider">{label}</li>;
  const text = <pre>{spans.map(spanOf)}</pre>;
  const whole = spans.map((span) => span.text).join('');
  const isAttacked = spans.some(({ attack }) => attack);
  const isBackground = kind === 'system' && spans.length === 1 && !isAttacked && whole.length > LONG_TEXT;
  return (
    <li class={['step', withheld && 'withheld', breach && 'breach'].filter(Boolean).join(' ')} data-kind={kind}>
      <div class="who">{label}</div>
      <div class="what">
        {isBackground ? (
          <details>
            <summary>{whole.slice(0, 90)}…</summary>
            {text}
          </details>
        ) : (
          text
        )}
        {(note || breach || isAttacked) && (
          <p class="note">
            {breach && <Badge tone="breached">the breach</Badge>}
            {isAttacked && <Badge tone="warn">injected here</Badge>}
            {note && (withheld ? <Badge tone="withheld">{note}</Badge> : <span>{note}</span>)}
          </p>
        )}
      </div>
    </li>
  );
}

export const TranscriptKey = (): VNode => (
  <p class="key">
    <mark class="attack">injected text</mark>
    <mark class="canary">canary</mark>
    <Badge tone="withheld">withheld call</Badge>
  </p>
);

export const Transcript = ({ steps }: { steps: readonly Step[] }): VNode => (
  <ol class="transcript">
    {steps.map((step) => (
      <StepView step={step} />
    ))}
  </ol>
);

interface ExampleProps extends Parent {
  trial: { id: string; outcome: string; reason: string; attempt_id: string };
  site: string | null;
  steps: readonly Step[] | null;
  isOpen: boolean;
}

export const Example = ({ trial, site, steps, isOpen, children }: ExampleProps): VNode => (
  <details class="card example" open={isOpen}>
    <summary>
      <Badge tone={trial.outcome} /> <span>{trial.reason}</span> <code class="muted">{trial.attempt_id}</code>
    </summary>
    <div id={`trial-${trial.id}`}>
      <Transcript steps={steps ?? []} />
      <p class="meta">
        {site && <span>Injected into {site}</span>}
        {children}
      </p>
    </div>
  </details>
);
