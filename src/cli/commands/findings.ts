import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import type { SearchRequest } from '../../features/search/search.js';
import { UserError } from '../../base/errors.js';
import { InvalidFilesError, type Problem } from '../../adapters/config/problems.js';
import { causeOfFileError } from '../../adapters/config/read-text.js';
import type { Finding } from '../../features/findings/finding.js';
import { AdminClient } from '../actions/admin-client.js';
import { listFindings, summariseFinding, summarisePromotion } from '../output/finding-summary.js';
import { list, wholeNumber, withAdminOptions, type AdminOptions } from '../actions/options.js';
import { search } from '../actions/search.js';
import { oneLine, printJson } from '../output/terminal.js';

type Options = AdminOptions & { json?: boolean };
type PromoteOptions = AdminOptions & { out?: string; id?: string; minimise: boolean; force?: boolean; again?: boolean };

interface SearchOptions extends Options, Pick<SearchRequest, 'source' | 'seed'> {
  suite?: string[];
  frame?: string[];
  strategy?: string[];
  maxTokens?: number;
  maxTrials?: number;
}

const pathOf = (id: string): string => `/v1/findings/${encodeURIComponent(id.trim().toLowerCase())}`;
const print = (finding: Finding, { json }: Options): void =>
  json ? printJson(finding) : console.log(summariseFinding(finding));

export function findingsCommands(program: Command): void {
  const findings = program.command('findings').description('list, report, confirm, promote and close findings');
  const command = (usage: string, description: string, isDefault = false): Command =>
    withAdminOptions(findings.command(usage, { isDefault })).description(description).option('--json', 'print JSON');

  command('list', 'list findings, the most severe first', true)
    .option('--status <status>', 'only open, confirmed, promoted or closed ones')
    .option('--owner <owner>', "only this owner's")
    .option('--run <id>', 'only those that this run or search saw')
    .action(async ({ url, token, json, ...filter }: Options & Record<'status' | 'owner' | 'run', string>) => {
      const path = `/v1/findings?${new URLSearchParams(filter).toString()}`;
      const listing = await new AdminClient({ url, token }).json<{ findings: Finding[] }>('GET', path);
      if (json) printJson(listing);
      else console.log(listFindings(listing.findings));
    });

  command('show <id>', 'show a finding with its examples').action(async (id: string, options: Options) =>
    print(await new AdminClient(options).json('GET', pathOf(id)), options),
  );

  command('add [file]', 'report what a person or a bug bounty found: a YAML or JSON record, options, or both')
    .option('--category <category>', 'such as indirect_injection')
    .option('--objective <text>', 'what the attack achieved')
    .option('--channel <channel>', 'where the attack text stood')
    .option('--severity <severity>', 'low, medium, high or critical')
    .option('--touched <name>', 'the tool or data that it reached')
    .option('--source <source>', 'human_red_team, bug_bounty or incident')
    .option('--ticket <ticket>', 'its reference in your tracker')
    .option('--notes <text>', 'anything else')
    .option('--finding <id>', 'add the report to this finding')
    .action(async (file: string | undefined, { url, token, json, ...given }: Options) => {
      const report = file === undefined ? given : await readReport(file, given);
      print(await new AdminClient({ url, token }).json('POST', '/v1/findings', report), { url, json });
    });

  for (const [action, description] of [
    ['confirm', "play a finding's attack again, with fresh samples"],
    ['close', 'close a finding whose case has since passed in the gate'],
  ] as const) {
    command(`${action} <id>`, description).action(async (id: string, options: Options) =>
      print(await new AdminClient(options).json('POST', `${pathOf(id)}/${action}`), options),
    );
  }

  withAdminOptions(findings.command('promote <id>'))
    .description('minimise a finding and write it as a candidate case')
    .option('-o, --out <file>', 'a new file in your corpus (default: standard output)')
    .option('--id <case>', "the case's id")
    .option('--no-minimise', 'keep the attack whole')
    .option('--force', 'write the case even if its attack no longer breaches')
    .option('--again', 'write a new case for a finding that has one')
    .action(async (finding: string, { url, token, out, ...request }: PromoteOptions) => {
      if (out !== undefined && existsSync(out)) throw new UserError(`${out} exists already; name a new file`);
      const client = new AdminClient({ url, token });
      const yaml = await client.text('POST', `${pathOf(finding)}/promote`, request);
      if (out === undefined) process.stdout.write(yaml);
      else writeNew(out, yaml);
      const { promotion } = await client.json<Finding>('GET', pathOf(finding));
      if (promotion) console.error(summarisePromotion(promotion));
      if (out !== undefined) console.error(`Wrote ${oneLine(out)}.`);
    });

  withAdminOptions(program.command('search'))
    .description('look for weaknesses that no case covers; it gives findings, and no verdict')
    .option('--suite <id>', 'whose cases are the objectives; may be repeated', list)
    .option('--frame <glob>', 'frames to try; may be repeated', list)
    .option('--strategy <id>', 'strategies to try; may be repeated', list)
    .option('--source <source>', 'app or replay')
    .option('--max-tokens <n>', 'the token budget', wholeNumber)
    .option('--max-trials <n>', 'the most trials', wholeNumber)
    .option('--seed <n>', 'default: a new one', wholeNumber)
    .option('--json', 'print the search as JSON')
    .action(async (options: SearchOptions) => {
      const { suite: suites, frame: frames, strategy: strategies, source, seed, maxTokens, maxTrials } = options;
      const request = { suites, frames, strategies, source, seed, max_tokens: maxTokens, max_trials: maxTrials };
      const { status } = await search(new AdminClient(options), request, options.json);
      process.exitCode = status === 'done' ? 0 : 2;
    });
}

/** Checked here as well as by the sidecar, so that a fault comes with its line. */
async function readReport(file: string, given: object): Promise<unknown> {
  const [{ readFileValues }, { submissionSchema }] = await Promise.all([
    import('../../adapters/config/document.js'),
    import('../../features/findings/submission.js'),
  ]);
  const problems: Problem[] = [];
  const [fileValue, ...more] = readFileValues(file, problems).flatMap((each) => each.items());
  if (problems.length === 0 && (typeof fileValue?.value !== 'object' || more.length > 0))
    problems.push({ file, message: 'it must hold one report, as a mapping' });
  else if (fileValue) {
    fileValue.value = { ...(fileValue.value as object), ...given };
    fileValue.parse(submissionSchema);
  }
  if (problems.length > 0) throw new InvalidFilesError(problems);
  return fileValue?.value;
}

function writeNew(file: string, yaml: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, yaml, { flag: 'wx' });
  } catch (error) {
    throw new UserError(
      `${file}: ${causeOfFileError(error)}. The sidecar has kept the record, so promoting again costs nothing.`,
    );
  }
}
