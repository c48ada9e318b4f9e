import { h } from './node.js';
import { reportView } from './report.js';

/** The body of the HTML report, which links to nothing outside itself. */
export function reportDocument(report) {
  const shown = new Set(report.examples?.map(({ trial }) => trial.id));
  const links = {
    run: () => undefined,
    trial: (id) => shown.has(id) && `#trial-${id}`,
    fullTrial: (id) => h('code', `siskin trial show ${id}`),
  };
  return h('main', h('p.masthead', 'Siskin red-team report'), reportView(report, links));
}
