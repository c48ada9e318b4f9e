import type { Format, Report } from '../report.js';
import { jsonText } from '../visible.js';
import { renderHtml } from './html.js';
import { renderJunit } from './junit.js';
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
