import type { Command } from 'commander';
import type { Run } from '../run/run.js';
import type { AdminClient } from './admin-client.js';

export interface ReportOptions {
  report?: string[];
}

export const withReportOption = (command: Command): Command => command;

export function writeReports(_client: AdminClient, _run: Run, _options: ReportOptions): Promise<void> {
  return Promise.resolve();
}
