import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';

const MIB = 2 ** 20;

export interface BodyLimits {
  /** The largest body that is held whole. */
  oneBytes: number;
  /** The most that is held at once, of all bodies. */
  sumBytes: number;
  /** The part of that sum which is kept for bodies of up to 1 MiB, so that large ones cannot crowd them out. */
  smallBytes: number;
  /** How long a client may send nothing in mid-body. */
  stallMs: number;
}

/** `oneBytes` is above the largest request that a provider takes (Gemini's, at 100 MB). */
export const BODY_LIMITS: BodyLimits = {
  oneBytes: 128 * MIB,
  sumBytes: 160 * MIB,
  smallBytes: 32 * MIB,
  stallMs: 30_000,
};

// Stalls are counted in sweeps and not on the clock, so a pause of Siskin's own is never laid to a client.
const SWEEPS_TO_STALL = 6;

/** When a body is held whole. One that is not held is streamed. */
export type Holding = 'once there is room' | 'if there is room' | 'never';

export interface BodyEvents {
  whole(body: Buffer): void;
  /** It is not held. `start` is what had arrived; `body` gives that too. */
  streaming(body: Readable, start: Buffer): void;
  tooLarge(): void;
  /** It may follow `streaming`. */
  stalled(): void;
}

interface Upload {
  incoming: IncomingMessage;
  events: BodyEvents;
  silentSweeps: number;
}

/** Reads requests' bodies within a bound on their sum. Only a body that must be held is ever made to wait. */
export class Bodies {
  #held = 0;
  readonly #uploads = new Set<Upload>();
  readonly #waiting = new Set<() => void>();
  readonly #sweep: NodeJS.Timeout;

  constructor(readonly limits: BodyLimits) {
    this.#sweep = setInterval(() => this.#endStalled(), limits.stallMs / SWEEPS_TO_STALL).unref();
  }

  close(): void {
    clearInterval(this.#sweep);
  }

  /** The bytes count as held until `response` closes, since undici keeps a request until its reply has ended. */
  read(incoming: IncomingMessage, response: ServerResponse, holding: Holding, events: BodyEvents): void {
    const { oneBytes, sumBytes, smallBytes } = this.limits;
    const declared = Number(incoming.headers['content-length'] ?? 0);
    if (declared > oneBytes && holding !== 'never') return events.tooLarge();

    const upload: Upload = { incoming, events, silentSweeps: 0 };
    let [reserved, size] = [0, 0];
    let chunks: Buffer[] = [];
    let stream: Readable | undefined;
    const reserve = (bytes: number): boolean => {
      if (bytes <= reserved) return true;
      const room = bytes > MIB ? sumBytes - smallBytes : sumBytes;
      // Two bodies of unknown length that each waited for the other's room would wait for ever.
      const mustGoOn = holding === 'once there is room' && size > 0;
      if (!mustGoOn && this.#held - reserved + bytes > room) return false;
      this.#held += bytes - reserved;
      reserved = bytes;
      return true;
    };
    const startStreaming = (): void => {
      const start = Buffer.concat(chunks.splice(0));
      stream = new Readable({ read: () => void incoming.resume() });
      // A provider may answer before it has read everything; the rest is then dropped.
      stream.on('error', () => undefined).on('close', () => incoming.resume());
      if (start.length > 0) stream.push(start);
      events.streaming(stream, start);
    };
    const onData = (chunk: Buffer): void => {
      upload.silentSweeps = 0;
      if (stream) return void (stream.destroyed || stream.push(chunk) || incoming.pause());
      size += chunk.length;
      if (size > oneBytes) {
        stop();
        return events.tooLarge();
      }
      // With its length known, a body is copied into place, and is never in memory twice.
      if (declared > MIB) chunk.copy((chunks[0] ??= Buffer.allocUnsafe(declared)), size - chunk.length);
      else chunks.push(chunk);
      if (!reserve(size)) startStreaming();
    };
    const onEnd = (): void => {
      this.#uploads.delete(upload);
      if (stream) return void stream.push(null);
      const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      chunks = [];
      events.whole(body);
    };
    const stop = (): void => {
      this.#uploads.delete(upload);
      incoming.off('data', onData).off('end', onEnd);
      chunks = [];
      stream?.destroy();
    };

    this.#uploads.add(upload);
    response.on('close', () => {
      this.#held -= reserved;
      if (this.#uploads.has(upload) || stream) stop();
      for (const retry of this.#waiting) retry();
    });
    incoming.on('data', onData).on('end', onEnd);
    if (holding !== 'never' && reserve(declared)) return;
    if (holding !== 'once there is room') return startStreaming();
    const retry = (): void => {
      if (this.#uploads.has(upload) && !reserve(declared)) return;
      this.#waiting.delete(retry);
      incoming.resume();
    };
    this.#waiting.add(retry);
    incoming.pause();
  }

  #endStalled(): void {
    for (const upload of this.#uploads) {
      // While it is paused, it waits for the provider or for room.
      if (upload.incoming.isPaused() || (upload.silentSweeps += 1) <= SWEEPS_TO_STALL) continue;
      this.#uploads.delete(upload);
      upload.events.stalled();
    }
  }
}
