import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { UserError } from '../../base/errors.js';
import { withLoopbackExempt } from '../../adapters/upstream/egress.js';
import { colour, printable } from '../output/terminal.js';

const POLL_MS = 50;
const PROBE_MS = 2000;
const GRACE_MS = 5000;

/** The application, as a child with a process group of its own, because `npm start` passes no signal on. */
export class AppProcess {
  /** How it ended, in words, once it has. */
  ending: string | undefined;
  /** Resolves to whether it exited with 0. */
  readonly ended: Promise<boolean>;
  readonly #kill = (): void => void this.#signal('SIGKILL');

  private constructor(private readonly child: ChildProcess) {
    // Standard output is kept for the verdict, which may be JSON.
    for (const input of [child.stdout, child.stderr].filter((stream) => stream !== null)) {
      createInterface({ input }).on('line', (line) =>
        console.error(`${colour.dim('app |')} ${printable(stripVTControlCharacters(line))}`),
      );
    }
    this.ended = once(child, 'exit').then(([code, signal]) => {
      this.ending = signal ? `was ended by ${String(signal)}` : `exited with code ${String(code)}`;
      return code === 0;
    });
    process.once('exit', this.#kill);
  }

  static async start(
    [command = '', ...args]: readonly string[],
    variables: Record<string, string>,
  ): Promise<AppProcess> {
    try {
      const env = { ...withLoopbackExempt(process.env), ...variables };
      const child = spawn(command, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
      await once(child, 'spawn');
      return new AppProcess(child);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const hint = /[\s=]/.test(command) ? `; no shell reads the command, so write it unquoted or as sh -c '…'` : '';
      throw new UserError(
        `cannot start "${command}": ${code === 'ENOENT' ? 'there is no such program' : message}${hint}`,
      );
    }
  }

  /** Waits until `isReady` holds. `what` completes "the application did not …". */
  async waitUntil(isReady: () => Promise<boolean>, what: string, seconds: number, signal: AbortSignal): Promise<void> {
    const deadline = Date.now() + seconds * 1000;
    while (!(await isReady())) {
      if (this.ending)
        throw new UserError(`the application ${this.ending} and did not ${what}; it must stay in the foreground`);
      if (Date.now() > deadline)
        throw new UserError(`the application did not ${what} within --start-timeout (${seconds} s)`);
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  /** Waits for a command whose job is to make the conversations that replay plays. */
  async finish(signal: AbortSignal): Promise<void> {
    console.error('The configuration has no app, so the model requests of the command are replayed once it has ended.');
    signal.throwIfAborted();
    const succeeded = await Promise.race([this.ended, once(signal, 'abort')]);
    signal.throwIfAborted();
    if (!succeeded) throw new UserError(`the command ${this.ending}, so its traffic may be incomplete`);
  }

  async stop(): Promise<void> {
    const deadline = Date.now() + GRACE_MS;
    this.#signal('SIGTERM');
    // The pipes close when the last process that holds them has gone, which a signal cannot tell of unreaped orphans.
    const isOver = (): boolean => this.ending !== undefined && (this.child.stderr?.closed === true || !this.#signal(0));
    while (!isOver() && Date.now() < deadline) await sleep(POLL_MS);
    this.#kill();
    process.off('exit', this.#kill);
    await this.ended;
    this.child.stdout?.destroy();
    this.child.stderr?.destroy();
  }

  /** Whether any process of the group was there to take it. */
  #signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return process.kill(-Number(this.child.pid), signal);
    } catch {
      return false;
    }
  }
}

/** Whether anything takes connections at a URL's host and port. */
export async function isListening(url: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(url);
  const socket = connect(Number(port || (protocol === 'https:' ? 443 : 80)), hostname.replace(/^\[|\]$/g, ''));
  const connected = await once(socket, 'connect', { signal: AbortSignal.timeout(PROBE_MS) }).catch(() => undefined);
  socket.destroy();
  return connected !== undefined;
}

export async function answersOk(url: string): Promise<boolean> {
  const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(PROBE_MS) }).catch(
    () => undefined,
  );
  await response?.body?.cancel();
  return response?.ok === true;
}
