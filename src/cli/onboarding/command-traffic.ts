import { statSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { UserError } from '../../base/errors.js';
import { isObject, objectOf, type JsonObject } from '../../base/values.js';
import { appSection } from '../../adapters/config/sections/app.js';
import { CommandConversation } from '../../engine/sources/command/conversation.js';
import type { SeenRequest, SeenTurn } from '../../features/doctor/observations.js';
import { oneLine } from '../output/terminal.js';
import { inferApp } from './endpoint/infer-app.js';
import type { Visit } from './endpoint/visits.js';
import { hold } from './hold.js';
import type { Traffic } from './traffic-kind.js';

const ONE_TURN =
  'Each turn runs this command afresh. For attacks over several turns, give later.command, which continues a session.';

export interface CommandOptions {
  task?: string[];
  cwd?: string;
  env?: string[];
  output: string;
}

const takesInput = (command: readonly string[]): boolean => command.some((word) => word.includes('{input}'));

/** Whether the command is an agent to run for each task, and not a server to start. */
export const isAgent = (command: readonly string[], { task, cwd, env }: CommandOptions): boolean =>
  takesInput(command) || (task ?? cwd ?? env) !== undefined;

/** Runs a command-line agent once for each task. */
export function fromCommand(command: readonly string[], options: CommandOptions): Traffic {
  const written = sectionOf(command, options);
  const { data: app, error } = appSection.app.safeParse({ ...written, cwd: options.cwd, reply: 'text' });
  if (!app)
    throw new UserError(error?.issues.map(({ path, message }) => `app.${path.join('.')}: ${message}`).join('; ') ?? '');
  return {
    runsCommand: true,
    async gather({ sidecar, signal }, models) {
      const { conversations, secrets, failures } = await hold(
        (options.task ?? []).map((task) => [task]),
        (context) => {
          console.error(oneLine(`Running it for: ${context.task.turns.join(' ')}`));
          const { proxyUrl, services } = sidecar;
          const onLeftBehind = (reason: string): void => console.error(oneLine(`A folder was left behind: ${reason}`));
          return new CommandConversation({ config: services.config, app, proxyUrl, context, onLeftBehind });
        },
        models,
        signal,
      );
      if (failures[0]) throw new UserError(failures[0]);
      if (models.count === 0)
        throw new UserError(
          "no model request reached Siskin, so nothing was written; if the command has a variable of its own for the provider's address, give --env 'NAME={base_url}/v1'",
        );
      const { rules, replies } = readingOf(conversations.flat(), await models.seen());
      const turns = conversations.flat().map((turn, index) => [{ ...turn, reply: replies[index] ?? turn.reply }]);
      return { app: { ...written, ...rules }, conversations: turns, notes: [ONE_TURN], secrets };
    },
  };
}

function sectionOf(command: readonly string[], { task = [], cwd, env, output }: CommandOptions): JsonObject {
  if (command.length === 0)
    throw new UserError(
      "--task, --cwd and --env are for a command-line agent: give it after --, as in -- agent '{input}'",
    );
  if (task.length === 0 || task.some((text) => text.trim() === ''))
    throw new UserError(
      "give --task with something that a user would ask the command, such as --task 'List the files.'",
    );
  if (cwd !== undefined && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`--cwd: there is no folder ${cwd}`);
  const variables = env?.map((assignment) => {
    const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(assignment) ?? [];
    if (!name) throw new UserError('--env takes NAME=value');
    return [name, value];
  });
  return {
    command,
    stdin: takesInput(command) ? undefined : '{input}',
    cwd: relative(dirname(output), cwd ?? '.') || (cwd && '.') || undefined,
    // The folder that Siskin is run in may be a whole repository, too large to copy for each trial.
    fresh_copy: cwd === undefined ? undefined : true,
    env: variables && Object.fromEntries(variables),
  };
}

/** A command's output is read as a response's body is, so the same search finds the model's words in it. */
function readingOf(
  turns: readonly SeenTurn[],
  requests: readonly SeenRequest[],
): { rules: JsonObject; replies: (string | undefined)[] } {
  const visits = turns.map(({ input, at, reply = '' }): Visit => ({
    at,
    method: 'POST',
    url: 'http://command.invalid/',
    headers: {},
    body: JSON.stringify({ input }),
    status: 200,
    replyHeaders: {},
    reply,
  }));
  const found = inferApp(visits, requests);
  const { reply, error_when: errors } = found?.app ?? {};
  // The exit code says that the output is whole, so no closing event is needed.
  const rule = isObject(reply) ? { ...objectOf(reply), until: undefined } : reply;
  const read = found?.conversations.flat() ?? [];
  return {
    rules: rule === 'text' ? {} : { reply: rule, error_when: errors },
    replies: turns.map(({ at }) => read.find((each) => each.at === at)?.reply),
  };
}
