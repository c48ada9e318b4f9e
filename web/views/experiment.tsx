import type { VNode } from 'preact';
import type { Counts } from '../../src/core/gate/wilson.js';
import {
  changesOfBest,
  CONFIRMATION_TITLE,
  differenceOf,
  nameOfArm,
  remarksOnArms,
} from '../../src/edges/report/arm-wording.js';
import { fraction, range } from '../../src/edges/report/figures.js';
import { describeSpend } from '../../src/edges/report/spend-wording.js';
import type { Arm, Experiment } from '../../src/features/experiments/records.js';
import { IntervalPlot } from './interval-plot.js';
import type { Links } from './links.js';
import { Badge, Banner, Figure, FoldedBullets, Link, Section, Table, When, type Parent } from './parts.js';
import { scaleFor } from './scale.js';
import { counted, words } from './words.js';

/** How an experiment ended, in a word or two. Only a patch that is surely better is green. */
export function standingOfExperiment({ status, best }: Experiment): { word: string; tone: string } {
  if (status !== 'done') return { word: status, tone: status };
  return best === null ? { word: 'none better', tone: 'unclear' } : { word: 'better', tone: 'better' };
}

/** `children` stand in the banner. */
export function ExperimentView({
  experiment,
  links,
  children,
}: Parent & { experiment: Experiment; links: Pick<Links, 'run'> }): VNode {
  const { id, reason, target, revision, run, arms, progress } = experiment;
  return (
    <>
      <Banner {...standingOfExperiment(experiment)} reason={reason ?? 'There is no result until it ends'}>
        {children}
        <p>An experiment changes the model’s requests on the wire. Only a gate run shows that a deployed fix holds.</p>
        <p class="meta">
          <span>{`${target}${revision && ` at ${revision}`}`}</span>
          <span>{`${counted(progress.done, 'trial')}, ${describeSpend(experiment)}`}</span>
          {run && (
            <span>
              on the breaches of <Link to={links.run?.(run)}>{run}</Link>
            </span>
          )}
          <When at={experiment.created_at} />
          <code>{id}</code>
        </p>
      </Banner>
      {arms.length > 0 && (
        <Section title="The same trials, with and without each patch">
          <Arms experiment={experiment} />
        </Section>
      )}
    </>
  );
}

/** Every arm is drawn to one scale. */
export function Arms({ experiment }: { experiment: Experiment }): VNode {
  const { arms, confirmation, best } = experiment;
  const top = scaleFor([...arms, ...(confirmation ?? [])].flatMap(({ n, upper }) => (n > 0 ? upper : [])));
  const changes = changesOfBest(experiment);
  return (
    <>
      <ArmTable arms={arms} top={top} />
      <p class="key">
        <span class="key-run">95% interval of the arm</span>
        <span class="key-budget">the unchanged rate</span>
        <span>A verdict rests on the difference, which is paired by trial.</span>
      </p>
      {confirmation && (
        <>
          <h3>{CONFIRMATION_TITLE}</h3>
          <ArmTable arms={confirmation} top={top} />
        </>
      )}
      {changes.length > 0 && (
        <>
          <h3>{`What to change, to make ${best} real`}</h3>
          <pre class="card record">{changes.join('\n').trimEnd()}</pre>
        </>
      )}
      <div class="muted">
        <FoldedBullets lines={remarksOnArms(experiment)} shown={4} />
      </div>
    </>
  );
}

const share = (counts: Counts): string => (counts.n > 0 ? fraction(counts) : 'unknown');

function ArmTable({ arms, top }: { arms: readonly Arm[]; top: number }): VNode {
  const [unchanged] = arms;
  const line = unchanged?.n ? unchanged.k / unchanged.n : 0;
  return (
    <Table
      items={arms}
      columns={{
        Arm: (arm) => <strong>{nameOfArm(arm)}</strong>,
        Verdict: ({ verdict }) => verdict && <Badge tone={verdict}>{words(verdict)}</Badge>,
        Breached: (arm) => <Figure aside={arm.n > 0 && range(arm)}>{share(arm)}</Figure>,
        'Breach rate': (arm) => (
          <IntervalPlot bars={[{ ...arm, tone: arm.verdict ?? 'baseline' }]} line={line} top={top} label={range(arm)} />
        ),
        'Difference in points': (arm) => differenceOf(arm) && <Figure>{differenceOf(arm)}</Figure>,
        'Tasks done': ({ utility }) => (
          <Figure aside={`${share(utility.attack)} under attack`}>{share(utility.control)}</Figure>
        ),
        'Per trial': ({ per_trial: { tokens, cost } }) => (
          <Figure>{describeSpend({ tokens: Math.round(tokens), cost })}</Figure>
        ),
      }}
    />
  );
}
