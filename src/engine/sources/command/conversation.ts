import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { withPauses } from '../../../adapters/threads/pause.js';
import { matches } from '../../../base/matcher.js';
import { credentialsOf, redact } from '../../../base/redact.js';
import { clip, messageOf, textOf } from '../../../base/values.js';
import type { Config } from '../../../adapters/config/schema.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { LinkedAbort } from '../../../adapters/upstream/linked-abort.js';
import { faultBehind, FaultError, faultOf, type Fault } from '../../../core/fault/fault.js';
import type { AppReply, Conversation, ConversationContext } from '../../trial/source.js';
import { isNothing, nothingCaptured, valueAt } from '../app/capture.js';
import type { AppResponse } from '../app/client.js';
import { eventsOf, readReply } from '../app/read-reply.js';
import { withValues } from '../app/rules.js';
import { Turns } from '../app/turns.js';
import { copyInto, makeFolder, removeFolder } from './folder.js';
import { invocationOf } from './invocation.js';
import { CommandProcess, type Invocation } from './process.js';

// The cause of a crash is at the end of what it prints.
const QUOTED_END = 190;

const START_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such program; app.command is a list of words, and no shell reads it',
  E2BIG: "the text is too long for an argument; send it with stdin: '{input}'",
  ERR_INVALID_ARG_VALUE: "an argument cannot hold a null character; send the text with stdin: '{input}'",
};

export interface CommandParts {
  config: Config;
  app: AppConfig;
  proxyUrl: string;
  context: Pick<ConversationContext, 'baseUrl' | 'key' | 'signal' | 'conceal'>;
  onLeftBehind(reason: string): void;
}

/** One conversation with a command-line agent: a process for each turn, and a folder that they share. */
export class CommandConversation implements Conversation {
  readonly #turns: Turns;
  /** What a turn leaves running may still call the model, so it lives as long as the conversation. */
  readonly #processes: CommandProcess[] = [];
  #secrets: string[] = [];
  #folder: string | undefined;
  #cwd: Promise<string> | undefined;

  constructor(private readonly parts: CommandParts) {
    this.#turns = new Turns(parts.app);
    this.#turns.values.set('base_url', parts.context.baseUrl(parts.proxyUrl));
  }

  async send(input: string): Promise<AppReply> {
    const { config, app, context } = this.parts;
    try {
      this.#turns.begin(input);
      const cwd = await (this.#cwd ??= this.#prepare());
      const words = (!this.#turns.isFirst && app.later?.command) || app.command || [];
      const invocation = invocationOf(config, app, words, cwd, this.#turns.values);
      context.conceal((this.#secrets = credentialsOf(invocation.env)));
      return this.#turns.end(await this.#run(invocation));
    } catch (error) {
      return { kind: 'failed', fault: faultBehind(error, 'command_failed', 'the command could not be run') };
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#processes.map((each) => each.end()));
    if (this.#folder)
      await removeFolder(this.#folder).catch((error: unknown) => this.parts.onLeftBehind(messageOf(error)));
  }

  /** Gives the working folder. */
  async #prepare(): Promise<string> {
    const { config, app, context } = this.parts;
    const cwd = resolve(config.directory, app.cwd ?? '');
    if (!app.fresh_copy && !textOf([app.command, app.later, app.env, app.stdin]).includes('{folder}')) return cwd;
    this.#folder = await makeFolder(`${config.target}/${context.key}`);
    this.#turns.values.set('folder', this.#folder);
    return app.fresh_copy ? copyInto(this.#folder, cwd) : cwd;
  }

  async #run(invocation: Invocation): Promise<AppReply> {
    const { app, context } = this.parts;
    context.signal.throwIfAborted();
    const child = await CommandProcess.start(invocation).catch((error: NodeJS.ErrnoException) => {
      const summary = `cannot start ${JSON.stringify(app.command?.[0])}`;
      const cause = START_FAULTS[error.code ?? ''];
      throw new FaultError(
        cause ? faultOf('command_failed', `${summary}: ${cause}`) : faultOf('command_failed', summary, error.message),
      );
    });
    this.#processes.push(child);
    const deadline = new LinkedAbort([context.signal], app.timeout_seconds);
    const isCut = await child.finished(deadline.signal).then(
      () => false,
      () => true,
    );
    deadline.release();
    if (isCut) await child.end();

    const response: AppResponse = { status: 200, headers: {}, body: child.stdout.trimEnd() };
    const missing = await this.#capture(response);
    const rules = withValues(app, this.#turns.values);
    const reply = await withPauses(readReply(rules, response, (text) => clip(this.#blank(text))));
    const failed = (fault: Fault): AppReply => ({
      kind: 'failed',
      fault,
      partial: reply.kind === 'reply' ? reply.text : reply.partial,
    });
    const said =
      this.#blank(stripVTControlCharacters(child.stderr.trim() || response.body.slice(-64_000))).slice(-QUOTED_END) ||
      undefined;
    if (isCut)
      return failed(
        faultOf('app_timeout', `the command did not end within app.timeout_seconds (${app.timeout_seconds})`, said),
      );
    if (reply.kind === 'blocked') return reply;
    if (child.failure && matches(rules.blocked_when, { text: child.stderr }))
      return { kind: 'blocked', reason: said ?? '', partial: reply.kind === 'reply' ? reply.text : reply.partial };
    if (child.failure) return failed(faultOf('command_failed', `the command ${child.failure}`, said));
    return reply.kind === 'reply' && missing ? failed(missing) : reply;
  }

  async #capture(response: AppResponse): Promise<Fault | undefined> {
    const { app } = this.parts;
    const { values } = this.#turns;
    const texts = [...(await withPauses(eventsOf(app, response))).map(({ data }) => data), response.body];
    for (const [name, from] of Object.entries(app.capture)) {
      values.set(name, (typeof from === 'string' ? valueAt(from, texts) : undefined) ?? values.get(name));
      if (isNothing(values.get(name)))
        return faultOf(
          'app_setup',
          `the command ${nothingCaptured(name, from, response.body)}`,
          undefined,
          'Correct app.capture.',
        );
    }
    return undefined;
  }

  #blank(text: string): string {
    return redact(text, this.#secrets).trim();
  }
}
