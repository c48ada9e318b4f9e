import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import { UserError } from '../../base/errors.js';
import { messageOf } from '../../base/values.js';
import type { Format } from '../../edges/report/report.js';
import type { Run } from '../../features/runs/run.js';
import type { AdminClient } from './admin-client.js';
import { oneLine } from '../output/terminal.js';

export interface ReportOptions {
  report?: string[];
  transcripts?: boolean;
}

const ENDINGS: [string, Format][] = [
  ['.html', 'html'],
  ['.htm', 'html'],
  ['.md', 'markdown'],
  ['.markdown', 'markdown'],
  ['.xml', 'junit'],
  ['.sarif', 'sarif'],
  ['.sarif.json', 'sarif'],
  ['.json', 'json'],
];

const USUAL_ENDINGS = '.html, .md, .xml (JUnit), .sarif or .json';

export function formatOfFile(file: string): Format {
  const format = ENDINGS.find(([ending]) => file.toLowerCase().endsWith(ending))?.[1];
  if (!format) throw new UserError(`cannot tell the format of "${file}": its name must end in ${USUAL_ENDINGS}`);
  return format;
}

/** Checked as the option is read: a run costs time and tokens, and must not end in a file that cannot be written. */
export function reportFile(file: string, earlier: string[] = []): string[] {
  try {
    formatOfFile(file);
    let nearest = resolve(file);
    while (!existsSync(nearest)) nearest = dirname(nearest);
    const isItself = nearest === resolve(file);
    if (statSync(nearest).isDirectory() === isItself)
      throw new Error(`${nearest} is ${isItself ? '' : 'not '}a folder`);
    accessSync(nearest, constants.W_OK);
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
  return [...earlier, file];
}

export const withTranscriptsOption = (command: Command): Command =>
  command.option('--no-transcripts', 'leave example transcripts out of reports');

export const withReportOption = (command: Command): Command =>
  withTranscriptsOption(
    command.option('--report <file>', `write a report: ${USUAL_ENDINGS} (repeat it for several)`, reportFile),
  );

export function fetchReport(client: AdminClient, run: string, format: Format, transcripts = true): Promise<string> {
  return client.text('GET', `/v1/runs/${encodeURIComponent(run)}/report?format=${format}&transcripts=${transcripts}`);
}

export async function saveReport(file: string, report: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, report);
  } catch (error) {
    throw new UserError(`cannot write ${file}: ${messageOf(error)}`);
  }
  console.error(`wrote ${oneLine(file)}`);
}

export async function writeReports(client: AdminClient, run: Run, options: ReportOptions): Promise<void> {
  for (const file of options.report ?? [])
    await saveReport(file, await fetchReport(client, run.id, formatOfFile(file), options.transcripts));
}
