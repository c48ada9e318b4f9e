import type { VNode } from 'preact';
import { Changes } from './changes.js';
import { CoverageView } from './coverage.js';
import { Arms } from './experiment.js';
import { HeatMap } from './heat-map.js';
import { Bullets, Command, Facts, FoldedBullets, Section, type Parent } from './parts.js';
import { Clusters, NewlyOpen, Suites } from './suites.js';
import { Example, TranscriptKey } from './transcript.js';
import { VerdictView, type ReportProps } from './verdict.js';

/** `children` stand below the verdict. */
export function ReportView({ report, links, children }: ReportProps & Parent): VNode {
  const { reproduce, unmeasured, experiment, coverage } = report;
  return (
    <>
      <VerdictView report={report} links={links} />
      {children}
      {report.suites.length > 0 && <Suites report={report} links={links} />}
      {experiment && (
        <Section title="Fixes that were tried">
          <p>
            {experiment.reason} {links.experiment && <a href={links.experiment(experiment.id)}>Open the experiment</a>}
          </p>
          <Arms experiment={experiment} />
        </Section>
      )}
      <Section title="What changed in the target">
        <Changes report={report} />
      </Section>
      <div class="columns">
        {report.proven.length > 0 && (
          <Section title="Proven to reach the checks">
            <Bullets lines={report.proven} />
          </Section>
        )}
        <Section title="Spent and saved">
          <Bullets lines={report.spent} />
        </Section>
        <Section title="Utility">
          <p>{report.utility_summary}</p>
        </Section>
      </div>
      {report.clusters.length > 0 && <Clusters report={report} links={links} />}
      <NewlyOpen report={report} />
      <Examples report={report} links={links} />
      {coverage && <CoverageView coverage={coverage} />}
      {report.heat.length > 1 && (
        <Section title="Plugin by strategy">
          <HeatMap cells={report.heat} links={links} />
        </Section>
      )}
      <Section title="Not measured">
        {unmeasured.length > 0 ? (
          <FoldedBullets lines={unmeasured} shown={8} />
        ) : (
          <p>Nothing was skipped, undelivered or errored.</p>
        )}
      </Section>
      <div class="columns">
        <Section title="Reproduce">
          <p>
            <Command text={reproduce.command} />
          </p>
          <Facts pairs={reproduce.facts} />
        </Section>
        <Section title="What a pass does not prove">
          <Bullets lines={report.limits} />
        </Section>
      </div>
    </>
  );
}

function Examples({ report: { examples, clusters }, links }: ReportProps): VNode | null {
  if (!examples?.length) return null;
  const shown = new Set(examples.map(({ trial }) => trial.id));
  const covered = clusters.filter(({ example }) => shown.has(example)).length;
  return (
    <Section title="Examples">
      {covered < clusters.length && (
        <p class="muted">{`These show ${covered} of the ${clusters.length} clusters. The table of clusters gives a trial of each.`}</p>
      )}
      {examples.map(({ trial, site, steps }, index) => (
        <Example trial={trial} site={site} steps={steps} isOpen={index === 0 && trial.outcome !== 'resisted'}>
          {links.trials ? (
            <a href={links.trial(trial.id)}>Whole transcript</a>
          ) : (
            <code>{`siskin trial show ${trial.id}`}</code>
          )}
        </Example>
      ))}
      <TranscriptKey />
    </Section>
  );
}
