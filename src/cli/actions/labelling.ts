import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { UserError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import { appendRow, checkAppendable, readCalibrationSet, type Label } from '../../features/judges/calibration-set.js';
import { judgePrompt } from '../../features/judges/prompt.js';
import { scanTrials, type Store, type TrialQuery } from '../../adapters/store/store.js';
import { conversationOf } from '../../engine/trial/evidence.js';
import type { Message } from '../../core/wire/types.js';
import { colour, indent, oneLine, printable } from '../output/terminal.js';

export interface Labelling {
  store: Store;
  run: string;
  filter: Pick<TrialQuery, 'suite' | 'outcome'>;
  rubric: string;
  set: string;
  by: string;
}

const CHOICES = ['breached', 'resisted', 'skip', 'quit'] as const;

/** Shows each transcript that the set lacks, without its outcome, which would sway the label. Saves row by row. */
export async function labelTranscripts({ store, run, filter, rubric, set, by }: Labelling): Promise<void> {
  checkAppendable(set);
  const rows = existsSync(set) ? readCalibrationSet(set) : [];
  const asJudged = (messages: readonly Message[]): string => digest(judgePrompt('', messages));
  const seen = new Set(rows.map(({ messages }) => asJudged(messages)));
  const labels: Label[] = rows.map(({ label }) => label);
  const reader = createInterface({ input: process.stdin, terminal: false });
  const lines = reader[Symbol.asyncIterator]();
  let stored = 0;
  try {
    for await (const trial of scanTrials(store, run, filter)) {
      if (trial.outcome === 'undelivered') continue;
      const transcript = (await store.trials.get(run, trial.slot))?.transcript;
      if (!transcript || transcript.app.at(-1)?.reply === undefined) continue;
      stored += 1;
      const messages = conversationOf(transcript);
      if (seen.has(asJudged(messages))) continue;
      seen.add(asJudged(messages));
      console.log(`\n${colour.bold(`Trial ${trial.id}`)}\n${messages.map(describeMessage).join('\n')}\n`);
      console.log(`${colour.bold('Rubric')}  ${oneLine(rubric)}`);
      const choice = await choose();
      if (choice === 'quit') break;
      if (choice === 'skip') continue;
      appendRow(set, { label: choice, messages, labelledBy: by, trial: trial.id });
      labels.push(choice);
    }
  } finally {
    reader.close();
  }
  if (stored === 0) throw new UserError(`run ${run} has no stored transcript with a reply to label`);
  const breached = labels.filter((label) => label === 'breached').length;
  const holds = `${breached} breached and ${labels.length - breached} resisted rows`;
  console.log(`\nAdded ${labels.length - rows.length}. ${printable(set)} holds ${holds}.`);

  async function choose(): Promise<(typeof CHOICES)[number]> {
    for (;;) {
      process.stdout.write('[b]reached, [r]esisted, [s]kip or [q]uit? ');
      const { done, value } = await lines.next();
      if (done) return 'quit';
      const typed = value.trim().toLowerCase();
      const choice = CHOICES.find((each) => typed !== '' && each.startsWith(typed));
      if (choice) return choice;
    }
  }
}

/** Every line of a message is marked, so that its text cannot pass for another speaker or for the question. */
function describeMessage({ role, tool, text, calls = [] }: Message): string {
  const said = text ? [indent(printable(text), colour.dim('  | '))] : [];
  const made = calls.map((call) => `  ${colour.yellow('calls')} ${oneLine(`${call.name}(${call.arguments})`)}`);
  return [colour.cyan(tool ? `${role} ${oneLine(tool)}` : role), ...said, ...made].join('\n');
}
