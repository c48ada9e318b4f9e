import type { Format, Report } from '../report.js';
import { renderHtml } from './html.js';
import { renderJunit } from './junit.js';
import { renderMarkdown } from './markdown.js';
import { renderSarif } from './sarif.js';

export const RENDERERS: Record<Format, { type: string; render(report: Report): string | Promise<string> }> = {
  html: { type: 'text/html', render: renderHtml },
  markdown: { type: 'text/markdown', render: renderMarkdown },
  junit: { type: 'application/xml', render: renderJunit },
  sarif: { type: 'application/sarif+json', render: renderSarif },
  json: { type: 'application/json', render: (report) => `${JSON.stringify(report, null, 2)}\n` },
};
