import { clip } from '../../base/values.js';
import { coverageText } from '../output/coverage-text.js';
import { colour, indent, oneLine, printable } from '../output/terminal.js';
import { CHANNELS } from '../../core/corpus/case.js';
import { EVIDENCE_NAMES } from '../../core/proof/proof.js';
import type { Diagnosis, TaskDiagnosis } from '../../features/doctor/diagnosis.js';

const LABEL_WIDTH = 20;
const MOST_STRAYS_SHOWN = 5;

const row = (label: string, text: string): string => colour.dim(label.padEnd(LABEL_WIDTH)) + oneLine(text);

/** Keeps a message's own lines, which may be YAML to paste, under its first. */
const note = (label: string, text: string): string => `${label} ${printable(text).replaceAll('\n', '\n  ')}`;

export function diagnosisText({ ok, tasks, faults: general = [], advice, coverage }: Diagnosis): string {
  const faulty = tasks.filter(({ faults }) => faults.length > 0).length;
  return [
    ...tasks.map(taskText),
    ...[coverageText(coverage, true)].filter(Boolean),
    ...general.map((fault) => note(colour.red('fault:'), fault)),
    ...(advice.length > 0 ? [advice.map((each) => note(colour.yellow('advice:'), each)).join('\n')] : []),
    ok
      ? colour.green('Every task got through.')
      : colour.red(faulty > 0 ? `Tasks with a fault: ${faulty} of ${tasks.length}.` : 'The set-up has a fault.'),
  ].join('\n\n');
}

function taskText(
  { input, requests, strays, reply, expect, proofs = [], faults }: TaskDiagnosis,
  index: number,
): string {
  const more = strays.length - MOST_STRAYS_SHOWN;
  const lines = [
    ...requests.map(requestText),
    ...strays
      .slice(0, MOST_STRAYS_SHOWN)
      .map(({ path, quotes_task: quotes }) =>
        oneLine(`A request to ${path} belonged to no trial${quotes ? ', and quotes this task' : ''}`),
      ),
    ...(more > 0 ? [`So did ${more} more`] : []),
    `Reply: ${reply === null ? 'none was read' : oneLine(clip(reply, 400))}`,
    ...(expect ? [`Expect: ${oneLine(expect.check)} ${expect.held ? 'held' : 'did not hold'}`] : []),
    ...proofs.map(({ kind, by }) => `${by ? 'Proven' : 'Not proven'} to reach the checks: ${EVIDENCE_NAMES[kind]}`),
    ...faults.map((fault) => note(colour.red('fault:'), fault)),
  ];
  return `${colour.bold(`Task ${index + 1}: ${oneLine(clip(input.join(' / ')))}`)}\n${indent(lines.join('\n'))}`;
}

function requestText(request: TaskDiagnosis['requests'][number], index: number): string {
  const { format, model, correlated_by: by, injectable, tools, places, turns } = request;
  const landings = CHANNELS.flatMap((channel) => {
    const [first, ...others] = places.filter((each) => each.channel === channel);
    return first ? [row(channel, first.place + (others.length > 0 ? ` (and ${others.length} more)` : ''))] : [];
  });
  const lines = [
    row('tools', tools.map(({ name, mode, listed }) => `${name} (${listed ? mode : 'unlisted'})`).join(', ') || 'none'),
    ...(injectable ? landings : [row('attacks', 'none: inject leaves this request out')]),
    ...turns.flatMap(({ text, calls }) => [
      ...(text.trim() ? [row('model said', clip(text, 120))] : []),
      ...calls.map((call) => row('model called', `${call.name} ${clip(call.arguments, 100)} (${call.handling})`)),
    ]),
  ];
  return `${oneLine(`Request ${index + 1}: ${model} (${format}), correlated by ${by}`)}\n${indent(lines.join('\n'))}`;
}
