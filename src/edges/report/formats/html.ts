import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { ViewNode } from '../../../../web/views/document.js';
import { packagePath } from '../../../adapters/config/package-root.js';
import type { Report } from '../report.js';
import { markupText } from '../visible.js';

const STYLES = ['base', 'report', 'charts', 'transcript'];

/** One file with no script. It is drawn by the views of the web page, so the two cannot drift apart. */
export async function renderHtml(report: Report): Promise<string> {
  const { reportDocument } = await import('../../../../web/views/document.js');
  const sheets = await Promise.all(STYLES.map((name) => readFile(packagePath(`web/styles/${name}.css`), 'utf8')));
  const style = sheets.join('\n').replaceAll('\r\n', '\n');
  const hash = createHash('sha256').update(style).digest('base64');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${markup(`${report.verdict.toUpperCase()} · ${report.target} · Siskin`)}</title>
<style>${style}</style>
</head>
<body>${markup(reportDocument(report))}</body>
</html>
`;
}

/** Tag and attribute names come from the views; only values and text come from data. */
function markup(node: ViewNode): string {
  if (typeof node === 'string') return markupText(node);
  const attributes = Object.entries(node.attributes).map(([name, value]) => ` ${name}="${markup(String(value))}"`);
  return `<${node.tag}${attributes.join('')}>${node.children.map(markup).join('')}</${node.tag}>`;
}
