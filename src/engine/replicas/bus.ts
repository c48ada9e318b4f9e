import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { messageOf } from '../../base/values.js';
import type { RedisLink } from '../../adapters/store/redis-link.js';
import { HEARTBEAT_MS, LiveReplicas, type Member } from './live-replicas.js';
import { Seal } from './seal.js';

// Redis drops a subscriber that is sent 32 MiB at once.
const MAX_MESSAGE_BYTES = 24 * 2 ** 20;
const ASK_AGAIN_MS = 100;
const POLL_ANSWER_MS = 2000;

/** `signal` aborts when the asker no longer waits. */
type Handler = (question: never, signal: AbortSignal) => unknown;

type Message = { from: string; id: number } & (
  | { kind: 'question'; topic: string; body: unknown }
  | { kind: 'answer'; body: unknown }
  | { kind: 'failure'; reason: string }
  | { kind: 'withdrawal' }
);
type Outgoing = Message extends infer Each ? (Each extends Message ? Omit<Each, 'from'> : never) : never;
type Address = Pick<Member, 'replica' | 'publicKey'>;

/** Questions and answers between a target's replicas, over Redis's publish and subscribe. Nothing is stored. */
export class Bus {
  readonly liveReplicas: LiveReplicas;
  /** How often this replica has stopped hearing the others. */
  gaps = 0;
  readonly #seal = new Seal();
  readonly #subscriber: Redis;
  readonly #handlers = new Map<string, Handler>();
  readonly #asked = new Map<number, { resolve(answer: unknown): void; reject(error: Error): void }>();
  readonly #answering = new Map<string, AbortController>();
  #nextId = 0;
  #listening = false;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(
    private readonly link: RedisLink,
    private readonly namespace: string,
    self: Omit<Member, 'publicKey'>,
    private readonly log: Logger,
  ) {
    this.liveReplicas = new LiveReplicas(link, `${namespace}:replicas`, { ...self, publicKey: this.#seal.publicKey });
    this.#subscriber = link.connect({ autoResubscribe: false, maxRetriesPerRequest: 0, socketTimeout: 5000 });
    this.#subscriber
      .on('messageBuffer', (_channel: Buffer, packet: Buffer) => this.#receive(packet))
      .on('close', () => {
        this.gaps += Number(this.#listening);
        this.#listening = false;
        for (const { reject } of this.#asked.values()) reject(new Error('the connection to Redis closed'));
      });
  }

  /** Lists this replica as live now if Redis is up, and otherwise when it returns. */
  async join(): Promise<void> {
    const beat = (): Promise<void> => this.#beat().catch(() => undefined);
    this.#heartbeat = setInterval(() => void beat(), HEARTBEAT_MS);
    this.link.on('up', () => void beat());
    await beat();
  }

  async leave(): Promise<void> {
    clearInterval(this.#heartbeat);
    await this.liveReplicas.leave().catch(() => undefined);
  }

  handle(topic: string, handler: Handler): void {
    this.#handlers.set(topic, handler);
  }

  /** Rejects if the member fails, dies or cannot be reached. */
  async ask<T>(member: Member, topic: string, body: unknown, signal: AbortSignal): Promise<T> {
    signal.throwIfAborted();
    const id = this.#nextId++;
    const giveUp = (reason: string): void => this.#asked.get(id)?.reject(new Error(reason));
    const withdraw = (): void => {
      this.#send(member, { kind: 'withdrawal', id }).catch(() => undefined);
      giveUp('the question was withdrawn');
    };
    const watch = setInterval(() => {
      this.liveReplicas.find(member.replica).then(
        (alive) => alive ?? giveUp('the replica is gone'),
        (error: unknown) => giveUp(messageOf(error)),
      );
    }, HEARTBEAT_MS);
    signal.addEventListener('abort', withdraw);
    try {
      return (await new Promise((resolve, reject) => {
        this.#asked.set(id, { resolve, reject });
        if (this.#listening) this.#send(member, { kind: 'question', id, topic, body }).catch(reject);
        else giveUp('this replica is not connected to Redis');
      })) as T;
    } finally {
      this.#asked.delete(id);
      clearInterval(watch);
      signal.removeEventListener('abort', withdraw);
    }
  }

  /** Asks every other replica of this revision, until each has answered or is no longer live. Answers are by replica. */
  async poll<T>(topic: string, body: unknown, signal: AbortSignal): Promise<Map<string, T>> {
    const answers = new Map<string, T>();
    for (;;) {
      const silent = (await this.liveReplicas.others()).filter(
        ({ replica, scope }) => scope === this.liveReplicas.self.scope && !answers.has(replica),
      );
      const asked = await Promise.allSettled(
        silent.map(async (member) => {
          answers.set(member.replica, await this.ask<T>(member, topic, body, AbortSignal.timeout(POLL_ANSWER_MS)));
        }),
      );
      if (asked.every(({ status }) => status === 'fulfilled')) return answers;
      await sleep(ASK_AGAIN_MS, undefined, { signal });
    }
  }

  async #beat(): Promise<void> {
    const channel = this.#channelOf(this.liveReplicas.self);
    // Subscribing again changes nothing, and shows that the connection is alive.
    await this.link.call(() => this.#subscriber.subscribe(channel));
    this.#listening = true;
    await this.liveReplicas.renew();
  }

  #channelOf({ replica }: Address): string {
    return `${this.namespace}:inbox:${replica}`;
  }

  async #send(to: Address, message: Outgoing): Promise<void> {
    const sealed = this.#seal.close(to.publicKey, { ...message, from: this.liveReplicas.self.replica });
    if (sealed.length > MAX_MESSAGE_BYTES)
      throw new Error(`a message between replicas may be at most ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
    const packet = Buffer.concat([Buffer.from(`${this.#seal.publicKey} `), sealed]);
    const listeners = await this.link.call((redis) => redis.publish(this.#channelOf(to), packet));
    if (listeners === 0) throw new Error('the replica is not connected to Redis');
  }

  #receive(packet: Buffer): void {
    try {
      const gap = packet.indexOf(' ');
      const publicKey = packet.subarray(0, gap).toString();
      const message = this.#seal.open(publicKey, packet.subarray(gap + 1)) as Message;
      if (message.kind === 'answer') this.#asked.get(message.id)?.resolve(message.body);
      else if (message.kind === 'failure') this.#asked.get(message.id)?.reject(new Error(message.reason));
      else if (message.kind === 'withdrawal') this.#answering.get(`${message.from}/${message.id}`)?.abort();
      else void this.#answer({ replica: message.from, publicKey }, message);
    } catch (error) {
      this.log.warn({ err: error }, 'a message from another replica cannot be read');
    }
  }

  async #answer(asker: Address, { id, topic, body }: Extract<Message, { kind: 'question' }>): Promise<void> {
    const key = `${asker.replica}/${id}`;
    const withdrawn = new AbortController();
    this.#answering.set(key, withdrawn);
    try {
      const answer = await this.#handlers.get(topic)?.(body as never, withdrawn.signal);
      await this.#send(asker, { kind: 'answer', id, body: answer });
    } catch (error) {
      await this.#send(asker, { kind: 'failure', id, reason: messageOf(error) }).catch(() => undefined);
    } finally {
      this.#answering.delete(key);
    }
  }
}
