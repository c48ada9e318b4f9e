import { aside } from '../../../adapters/threads/aside.js';
import type { Experiment } from '../../../features/experiments/records.js';
import type { Format, Report } from '../report.js';
import { jsonText } from '../visible.js';
import { renderExperimentHtml, renderHtml } from './html.js';
import { renderJunit } from './junit.js';
import { renderExperiment } from './markdown-studies.js';
import { renderMarkdown } from './markdown.js';
import { renderSarif } from './sarif.js';

interface Renderer {
  type: string;
  /** It may hold transcript text. */
  quotes: boolean;
  render(report: Report): string | Promise<string>;
}

export const RENDERERS: Record<Format, Renderer> = {
  html: { type: 'text/html', quotes: true, render: renderHtml },
  markdown: { type: 'text/markdown', quotes: true, render: renderMarkdown },
  junit: { type: 'application/xml', quotes: true, render: renderJunit },
  // More people read code scanning than may read the corpus.
  sarif: { type: 'application/sarif+json', quotes: false, render: renderSarif },
  json: { type: 'application/json', quotes: true, render: jsonText },
};

// Each tool of the application may take a column or a line.
const MOST_TOOLS_RENDERED_HERE = 500;

export const renderHere = async (format: Format, report: Report): Promise<string> => RENDERERS[format].render(report);

export function renderReport(format: Format, report: Report): Promise<string> {
  const { tools = [], unreached = [] } = report.coverage ?? {};
  return tools.length + unreached.length > MOST_TOOLS_RENDERED_HERE
    ? aside(import.meta.url, renderHere, format, report)
    : renderHere(format, report);
}

export const EXPERIMENT_FORMATS = ['html', 'markdown', 'json'] as const;

export const EXPERIMENT_RENDERERS: Record<
  (typeof EXPERIMENT_FORMATS)[number],
  (experiment: Experiment) => string | Promise<string>
> = { html: renderExperimentHtml, markdown: renderExperiment, json: jsonText };
