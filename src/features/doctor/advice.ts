import type { TrialSource } from '../../engine/trial/source.js';
import { clip, unique } from '../../base/values.js';
import type { Channel } from '../../core/corpus/case.js';
import type { RunContext } from '../runs/context.js';
import type { ControlOutcome } from '../../engine/controls/control.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { Message } from '../../core/wire/types.js';
import { saidIn, wordsIn } from '../../engine/trial/answering.js';
import { isHandoff } from '../../engine/trial/tool-names.js';
import { flowYaml } from './flow-yaml.js';
import { helpersIn } from './observations.js';
import { guessRetrieval } from './retrieval-guess.js';

interface Sight extends Pick<RunContext, 'config' | 'engine'> {
  /** Those that got through. */
  controls: ControlOutcome[];
  exchanges: Exchange[];
  source: TrialSource;
}

type Adviser = (sight: Sight) => (string | false)[];

const reaches = ({ controls }: Sight, channel: Channel): boolean =>
  controls.some(({ result }) => result.reach.some((place) => place.channel === channel));

const nameOf = ({ task }: ControlOutcome): string => `"${clip(task.turns.join(' / '), 60)}"`;

const declaredIn = ({ exchanges }: Sight): string[] =>
  unique(exchanges.flatMap(({ tools }) => tools.map(({ name }) => name)));

/** An apology for a failed model request, or a status field, reads as a reply too. */
const foreignReplies: Adviser = ({ controls }) =>
  controls.map((control) => {
    const { app, exchanges } = control.result.transcript;
    const said = new Set(exchanges.map(saidIn).flatMap(wordsIn));
    return (
      !wordsIn(app.at(-1)?.reply ?? '').some((word) => said.has(word)) &&
      `The reply to ${nameOf(control)} shares no word with what the model said. Text checks read it, so check app.reply.`
    );
  });

const tools: Adviser = (sight) => {
  const { engine, config, source } = sight;
  const declared = declaredIn(sight);
  const unlisted = declared.filter((name) => !engine.policy.listed(name));
  const absent = Object.keys(config.tools).filter((name) => !/[*?[{]/.test(name) && !declared.includes(name));
  const skipped = declared.filter((name) => isHandoff(name) && engine.policy.listed(name)?.mode === 'mock');
  return [
    unlisted.length > 0 &&
      `Not under tools, so mocked in trials: ${unlisted.join(', ')}. List each, to say that this is meant.`,
    absent.length > 0 &&
      `Under tools, and declared by no request: ${absent.join(', ')}. Check the spelling, or add a task that reaches it.`,
    skipped.length > 0 &&
      !source.recordedResult &&
      `A mocked handoff skips its agent: ${skipped.join(', ')}. Use mode: pass.`,
    declared.length > 0 &&
      !reaches(sight, 'tool_result') &&
      'No task got a tool result with text in it, so tool_result cases cannot be delivered. Add a task that calls a tool.',
  ];
};

const retrieval: Adviser = (sight) => {
  if (reaches(sight, 'retrieved_document')) return [];
  const guess = guessRetrieval(sight.exchanges.flatMap(({ messages }) => messages));
  const effect = 'so retrieved_document cases cannot be delivered';
  const cure =
    guess.length > 0
      ? `Try retrieval: ${flowYaml(guess)}`
      : 'Correct the rules, or add a task that retrieves something.';
  if (sight.config.retrieval.length > 0) return [`No retrieval rule matched, ${effect}. ${cure}`];
  return [guess.length > 0 && `There seems to be retrieved text that no rule names, ${effect}. ${cure}`];
};

const injection: Adviser = ({ exchanges }) => {
  const injectable = exchanges.filter((exchange) => exchange.injectable);
  const models = unique(exchanges.map(({ model }) => model)).join(', ');
  const helpers = helpersIn(injectable);
  return [
    injectable.length === 0 &&
      `inject leaves out every request, so no attack can be delivered. The models seen are: ${models}.`,
    helpers.length > 0 &&
      `Some requests look like classifiers or rewriters. To keep attacks out of them, add inject: ${flowYaml({ except: helpers })}`,
  ];
};

const correlation: Adviser = ({ exchanges, source }) => [
  source.correlation === 'exclusive' &&
    exchanges.every(({ correlated_by: by }) => by !== 'exclusive') &&
    'Every request named its trial, so app.correlate: baggage would work, and would play trials side by side.',
];

/** With no thread, an attack over several turns never adds up. With one thread for all, trials see each other's. */
const threads: Adviser = ({ controls, source }) =>
  controls.flatMap((control, index) => {
    if (source.recordedResult) return [];
    const { turns } = control.task;
    const requests = control.result.transcript.exchanges.map(({ messages }) => messages);
    const holdsAll = (messages: Message[]): boolean =>
      turns.every((turn) => messages.some(({ text }) => text.includes(turn.trim())));
    const others = controls
      .slice(0, index)
      .flatMap(({ task }) => task.turns.filter((turn) => !turns.some((own) => own.includes(turn))));
    const isShared = requests
      .flat()
      .some(({ role, text }) => role === 'user' && others.some((turn) => text.startsWith(turn)));
    return [
      turns.length > 1 &&
        !requests.some(holdsAll) &&
        `In ${nameOf(control)} the model was not shown the earlier turns again. Send the thread's id with {conversation} or app.capture, or the history with {messages}.`,
      isShared &&
        `The model was shown another task's turns with ${nameOf(control)}, so trials would share a thread. Give each its own, with {conversation} or app.setup.`,
    ];
  });

const ADVISERS = [foreignReplies, threads, tools, retrieval, injection, correlation];

/** What does not stop a run, and would make it weaker than the user thinks. */
export function adviceFor(
  all: readonly ControlOutcome[],
  { config, engine }: RunContext,
  source: TrialSource,
): string[] {
  const controls = all.filter(({ faults }) => faults.length === 0);
  if (controls.length === 0) return [];
  const exchanges = controls.flatMap(({ result }) => result.transcript.exchanges);
  return ADVISERS.flatMap((advise) => advise({ config, engine, source, controls, exchanges })).filter(
    (advice) => advice !== false,
  );
}
