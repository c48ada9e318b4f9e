import type { Transcript } from '../../core/transcript/records.js';
import { compressPieces, pack, unpack } from './packing.js';
import type { Collection, Store } from './store.js';

export type TranscriptCollection = Pick<Collection<Transcript>, 'get' | 'put' | 'delete'>;

/** In base64. */
interface Packed {
  body: string;
  pieces: Record<string, string>;
}

const bytesOf = (base64: string): Buffer => Buffer.from(base64, 'base64');

/** Transcripts that outlast their run, and so are packed with pieces of their own. Plain ones under `name` are still read. */
export function transcriptCollection(store: Store, name: string): TranscriptCollection {
  const [plain, packed] = [store.collection<Transcript>(name), store.collection<Packed>(`${name}-packed`)];
  return {
    async get(key) {
      const found = await packed.get(key);
      if (!found) return plain.get(key);
      const pieces = async (ids: string[]): Promise<Buffer[]> => ids.map((id) => bytesOf(found.pieces[id] as string));
      return (await unpack(bytesOf(found.body), pieces)) ?? undefined;
    },
    async put(key, transcript) {
      const made = await pack(transcript);
      const pieces = [...(await compressPieces(made, [...made.pieces.keys()]))];
      await packed.put(key, {
        body: made.body.toString('base64'),
        pieces: Object.fromEntries(pieces.map(([id, piece]) => [id, piece.toString('base64')])),
      });
    },
    delete: async (key) => void (await Promise.all([plain.delete(key), packed.delete(key)])),
  };
}
