import type { RefusalKind } from '../../base/errors.js';
import type { Fault } from '../../core/fault/fault.js';

/** A job that has not ended, as it is stored. */
export interface Job<Input = unknown> {
  id: string;
  kind: string;
  /** `resumed` once work on it has begun more than once. */
  status: 'queued' | 'running' | 'resumed';
  starts: number;
  revision: string;
  /** Set if no other process may go on with it. */
  owner?: string | undefined;
  created_at: string;
  input: Input;
}

/** How a job ended. */
export interface JobResult {
  status: 'done' | 'cancelled';
  output?: unknown;
  /** `refusal` is how its caller is answered; with none, it is a bug. */
  failure?: { refusal: RefusalKind | undefined; fault: Fault };
}

/** Why a job ends without its work having returned. */
export interface Abandonment {
  /** With the last two its process is stopping or has died, and no other can go on with it. */
  cause: 'failed' | 'cancelled' | 'shutdown' | 'lost';
  fault: Fault;
}

/** One kind of job. Its input and output are plain JSON. */
export interface JobKind<Input, Output> {
  /** A noun, which is stored and goes into messages. */
  name: string;
  /** Jobs of such kinds wait for each other, in order. The rest start at once, and share the scheduler's slots. */
  inTurn?: boolean;
  /** How many a revision may have live, and what the next caller is told of the others: as `busy`, by default. */
  limit: { most: number; kind?: RefusalKind; message(others: readonly Job[]): string };
  /** Called again, in any process of the revision, if it was interrupted. It should go on from what it has stored. */
  work(job: Job<Input>, signal: AbortSignal): Promise<Output>;
  /** For a kind that keeps a record of its own, which must not go on reading as live. It may be called twice. */
  abandon?(id: string, why: Abandonment): Promise<void>;
}
