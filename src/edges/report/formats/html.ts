import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { PAGE_FILES } from '../../../adapters/config/page-files.js';
import type { Experiment } from '../../../features/experiments/records.js';
import type { Report } from '../report.js';
import { markupText, printableMarkup } from '../visible.js';

/** What `web/document.tsx` exports. It is built apart, since its types are a browser's. */
export interface Bodies {
  report(report: Report): string;
  experiment(experiment: Experiment): string;
}

export const renderHtml = (report: Report): Promise<string> =>
  documentOf(`${report.verdict.toUpperCase()} · ${report.target}`, (bodies) => bodies.report(report));

export const renderExperimentHtml = (experiment: Experiment): Promise<string> =>
  documentOf(`Experiment · ${experiment.target}`, (bodies) => bodies.experiment(experiment));

/** One file with no script. It is drawn by the views of the web page, so the two cannot drift apart. */
async function documentOf(title: string, draw: (bodies: Bodies) => string): Promise<string> {
  const { bodies } = (await import(new URL('document.js', PAGE_FILES).href)) as { bodies: Bodies };
  const style = await readFile(new URL('document.css', PAGE_FILES), 'utf8');
  const hash = createHash('sha256').update(style).digest('base64');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${markupText(`${title} · Siskin`)}</title>
<style>${style}</style>
</head>
<body>${printableMarkup(draw(bodies))}</body>
</html>
`;
}
