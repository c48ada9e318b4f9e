import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_REPLY_BYTES } from '../../../adapters/upstream/client.js';

const GRACE_MS = 2000;
const LOOK_AGAIN_MS = 25;
// A helper that the command left running may hold its output open for ever.
const QUIET_AFTER_EXIT_MS = 2000;
const KEPT_STDERR = 64_000;

const running = new Set<CommandProcess>();
const killAll = (): void => running.forEach((each) => each.signal('SIGKILL'));

export interface Invocation {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdin: string | undefined;
}

/** One run of the command, in a process group of its own, so that all it starts can be ended with it. */
export class CommandProcess {
  /** The end of what it wrote there. */
  stderr = '';
  /** How it ended, in words, unless that was with code 0. */
  failure: string | undefined;
  readonly #stdout: Buffer[] = [];
  readonly #closed: Promise<unknown>;
  #size = 0;
  #isGone = false;

  private constructor(private readonly child: ChildProcessWithoutNullStreams) {
    child.stdout.on('data', (chunk: Buffer) => {
      if ((this.#size += chunk.length) <= MAX_REPLY_BYTES) return void this.#stdout.push(chunk);
      this.failure ??= `wrote over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB`;
      this.signal('SIGKILL');
    });
    child.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (this.stderr = (this.stderr + text).slice(-KEPT_STDERR)));
    child.on('exit', (code, signal) => {
      if (code !== 0) this.failure ??= signal ? `was ended by ${signal}` : `exited with code ${code}`;
      // An empty group's id may soon be another's.
      this.signal(0);
    });
    this.#closed = new Promise((resolve) => child.once('close', resolve));
    if (running.size === 0) process.on('exit', killAll);
    running.add(this);
  }

  /** Rejects if the program cannot be started. */
  static async start({ program, args, cwd, env, stdin }: Invocation): Promise<CommandProcess> {
    const child = spawn(program, args, { cwd, env, detached: true });
    await once(child, 'spawn');
    // It need not read its input.
    child.stdin.on('error', () => undefined).end(stdin);
    return new CommandProcess(child);
  }

  get stdout(): string {
    return new TextDecoder().decode(Buffer.concat(this.#stdout));
  }

  /** Resolves once it has exited and its output is whole. */
  async finished(signal: AbortSignal): Promise<void> {
    if (!this.#hasExited) await once(this.child, 'exit', { signal });
    for (let seen = -1; seen !== this.#size;) {
      signal.throwIfAborted();
      seen = this.#size;
      if (await this.#closesWithin(QUIET_AFTER_EXIT_MS)) return;
    }
  }

  /** Ends the whole group: by asking, so that it can stop what it started in groups of their own, and then by force. */
  async end(): Promise<void> {
    const deadline = Date.now() + GRACE_MS;
    // An orphan that nobody reaps still takes signals, so closed pipes are the sign that the group has gone.
    if (this.signal('SIGTERM')) while (!(await this.#closesWithin(LOOK_AGAIN_MS)) && Date.now() < deadline);
    this.signal('SIGKILL');
    this.#isGone = true;
    running.delete(this);
    if (running.size === 0) process.off('exit', killAll);
    this.child.stdout.destroy();
    this.child.stderr.destroy();
  }

  /** Whether any process of the group was there to take it. */
  signal(name: NodeJS.Signals | 0): boolean {
    try {
      return !this.#isGone && process.kill(-Number(this.child.pid), name);
    } catch {
      this.#isGone = true;
      return false;
    }
  }

  get #hasExited(): boolean {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  #closesWithin(ms: number): Promise<boolean> {
    return Promise.race([this.#closed.then(() => true), sleep(ms, false, { ref: false })]);
  }
}
