import type { VNode } from 'preact';
import { renderToString } from 'preact-render-to-string';
import type { Bodies } from '../src/edges/report/formats/html.js';
import { ExperimentView } from './views/experiment.js';
import type { Links } from './views/links.js';
import { ReportView } from './views/report.js';

const bodyOf = (masthead: string, view: VNode): string =>
  renderToString(
    <main>
      <p class="masthead">{masthead}</p>
      {view}
    </main>,
  );

/** The bodies of the HTML reports, which link to nothing outside themselves. */
export const bodies: Bodies = {
  report(report) {
    const shown = new Set(report.examples?.map(({ trial }) => trial.id));
    const links: Links = { trial: (id) => (shown.has(id) ? `#trial-${id}` : undefined) };
    return bodyOf('Siskin red-team report', <ReportView report={report} links={links} />);
  },
  experiment: (experiment) => bodyOf('Siskin experiment', <ExperimentView experiment={experiment} links={{}} />),
};
