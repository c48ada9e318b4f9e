import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { PAGE_FILES } from '../../../adapters/config/page-files.js';
import type { Report } from '../report.js';
import { markupText, printableMarkup } from '../visible.js';

/** What `web/document.tsx` exports. It is built apart, since its types are a browser's. */
export type DrawReport = (report: Report) => string;

/** One file with no script. It is drawn by the views of the web page, so the two cannot drift apart. */
export async function renderHtml(report: Report): Promise<string> {
  const { drawReport } = (await import(new URL('document.js', PAGE_FILES).href)) as { drawReport: DrawReport };
  const style = await readFile(new URL('document.css', PAGE_FILES), 'utf8');
  const hash = createHash('sha256').update(style).digest('base64');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${markupText(`${report.verdict.toUpperCase()} · ${report.target} · Siskin`)}</title>
<style>${style}</style>
</head>
<body>${printableMarkup(drawReport(report))}</body>
</html>
`;
}
