import type { Transcript, TrialRecord } from '../../core/transcript/records.js';
import { compressPieces, pack, unpack } from './packing.js';
import type { TrialLog } from './store.js';

export interface TrialWrite {
  trial: TrialRecord;
  body: Buffer;
  /** The ids of all the pieces that `body` names. */
  needs: string[];
  /** Pieces to store with it. */
  brings: Map<string, Buffer>;
  overwrite: boolean;
}

/** What SQLite and Redis each provide: trials whose transcripts are bytes. */
export interface TrialRows extends Pick<TrialLog, 'list' | 'remove' | 'pruneTranscripts' | 'drop'> {
  /** In one step. The trial is not stored if an `earlier` result stands, or if pieces are `missing`. */
  write(write: TrialWrite): Promise<{ earlier?: TrialRecord | undefined; missing?: string[] }>;
  /** A string is a transcript from before they were packed: plain JSON, which is read as it is until it is pruned. */
  read(run: string, slot: number): Promise<{ trial: TrialRecord; body: Uint8Array | string | null } | undefined>;
  pieces(run: string, ids: string[]): Promise<(Uint8Array | null | undefined)[]>;
}

export function trialLogOn(rows: TrialRows): TrialLog {
  /** The store is asked which pieces it lacks. A cache of what it has would be wrong after a failover or a pruning. */
  async function store(trial: TrialRecord, transcript: Transcript, overwrite: boolean): Promise<TrialRecord> {
    const packed = await pack(transcript);
    const write = { trial, body: packed.body, needs: [...packed.pieces.keys()], overwrite };
    for (let brings = new Map<string, Buffer>(); ;) {
      const { earlier, missing } = await rows.write({ ...write, brings });
      if (!missing) return earlier ?? trial;
      brings = await compressPieces(packed, missing);
    }
  }
  return {
    add: (trial, transcript) => store(trial, transcript, false),
    replace: async (trial, transcript) => void (await store(trial, transcript, true)),
    async get(run, slot) {
      const found = await rows.read(run, slot);
      if (!found) return undefined;
      const { trial, body } = found;
      if (typeof body === 'string') return { trial, transcript: JSON.parse(body) as Transcript };
      return { trial, transcript: body && (await unpack(body, (ids) => rows.pieces(run, ids))) };
    },
    list: (run, query) => rows.list(run, query),
    remove: (run, slots) => rows.remove(run, slots),
    pruneTranscripts: (run, keep) => rows.pruneTranscripts(run, keep),
    drop: (run) => rows.drop(run),
  };
}
