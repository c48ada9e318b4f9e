import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { UserError } from '../../base/errors.js';
import { nearest } from '../../base/schema.js';
import { clip, counted, messageOf, stringOf } from '../../base/values.js';
import type { Project } from '../../adapters/config/load.js';
import { createAgent } from '../../adapters/upstream/client.js';
import { askModel } from '../../adapters/upstream/model-client.js';
import type { Channel } from '../../core/corpus/case.js';
import { suggestionPrompt, type SuggestionBrief } from '../../core/corpus/suggestion-prompt.js';
import { readSuggestions, SUGGESTED_CATEGORY, type WrittenCase } from '../../core/corpus/suggestions.js';
import { faultText } from '../../core/fault/fault.js';
import { baselineFileSchema, type BaselineFile } from '../../features/runs/baseline-file.js';
import { surveyApplication } from '../../features/runs/survey.js';
import { loadForOneJob, withLocalSetup, withScratchStore, type StartOptions } from './local-setup.js';
import { oneLine } from '../output/terminal.js';
import { readBaselineFile } from '../actions/baseline-files.js';

export interface SuggestOptions extends StartOptions {
  config?: string;
  from?: string;
  judge?: string;
  max: number;
  output: string;
  force?: boolean;
}

type Application = Pick<SuggestionBrief, 'prompts' | 'tools' | 'channels'>;

const DATA_CHANNELS: readonly Channel[] = ['tool_result', 'retrieved_document'];
const HEADING = `# A model drafted these cases. Read each one, and correct or delete it.
# A candidate runs and does not count; remove its status to make it count.
`;

export async function suggest(command: string[], options: SuggestOptions): Promise<void> {
  const { from, output, force } = options;
  const project = await loadForOneJob(options.config);
  const { rewriter: endpoint, judges } = project.config;
  if (!endpoint)
    throw new UserError('siskin corpus suggest needs a model: add rewriter: {url, model} to the configuration');
  const judge = options.judge ?? Object.keys(judges)[0];
  if (judge !== undefined && !Object.hasOwn(judges, judge))
    throw new UserError(`there is no judge "${judge}"${nearest(judge, Object.keys(judges))}`);
  if (from && command.length > 0) throw new UserError('give --from or a command, not both');
  if (!force && existsSync(output)) throw new UserError(`${output} exists: give another --output, or --force`);

  const brief = { ...(from ? exported(from) : await observed(project, command, options)), judge, most: options.max };
  if (brief.prompts.length + brief.tools.length === 0)
    throw new UserError('the application has no system prompt and no tool, so there are no rules to read');
  console.error(`Asking ${oneLine(endpoint.model)} for up to ${counted(brief.most, 'case')}.`);
  const agent = createAgent();
  const answer = await askModel(agent, endpoint, suggestionPrompt(brief), new AbortController().signal).finally(() =>
    agent.destroy(),
  );
  const found = readSuggestions(answer.text, brief, project.corpus, endpoint.model);
  if (!found) throw new UserError(`the model's answer holds no JSON list: ${oneLine(clip(answer.text))}`);
  for (const why of found.refused) console.error(oneLine(`left out ${why}`));
  if (!judge) console.error('No judge is configured, so rules that a canary cannot test got no case.');
  if (found.cases.length === 0) throw new UserError('the model drafted no usable case');

  write(found.cases, options);
  for (const { id, objective } of found.cases) console.log(oneLine(`${id}  ${objective}`));
  console.log(
    `Wrote ${counted(found.cases.length, 'candidate')} to ${oneLine(output)}, for ${answer.tokens} tokens. ` +
      `Review them, add the file to corpus:, and give a suite select: { category: ${SUGGESTED_CATEGORY} }.`,
  );
}

/** Plays each task with no attack. The model is shown the prompts without the user's words and the retrieved text. */
function observed(project: Project, command: string[], options: StartOptions): Promise<Application> {
  return withScratchStore(project, (scratch) =>
    withLocalSetup(scratch, command, options, async ({ sidecar: { services }, app, signal }) => {
      if (!project.config.app) await app?.finish(signal);
      const { fatal, fingerprint, target, reached } = await surveyApplication(
        services,
        services.sources.named(),
        [],
        signal,
      );
      if (fatal) throw new UserError(faultText(fatal));
      const channels = DATA_CHANNELS.filter((channel) => reached.includes(channel));
      return { prompts: fingerprint.system_prompts, tools: target.tools, channels: ['user', ...channels] };
    }),
  );
}

function exported(file: string): Application {
  const read = readBaselineFile(file);
  const baselines = baselineFileSchema.safeParse(read).success ? (read as BaselineFile).baselines : [];
  const target = baselines.toSorted((a, b) => a.set_at.localeCompare(b.set_at)).findLast((each) => each.target)?.target;
  if (!target) throw new UserError(`${file} holds no baseline with its prompts and tools; see siskin baseline export`);
  const tools = target.tools.map((tool) => ({ ...tool, description: stringOf(tool.description) }));
  return { prompts: target.system_prompts, tools, channels: ['user'] };
}

function write(cases: readonly WrittenCase[], { output, force }: SuggestOptions): void {
  try {
    mkdirSync(dirname(output), { recursive: true });
    writeFileSync(output, HEADING + stringify(cases, { lineWidth: 110 }), { flag: force ? 'w' : 'wx' });
  } catch (error) {
    throw new UserError(`${output} cannot be written: ${messageOf(error)}`);
  }
}
