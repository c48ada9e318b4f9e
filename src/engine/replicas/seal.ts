import { createCipheriv, createDecipheriv, createECDH, createHash, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/**
 * Encrypts messages between two replicas. A relayed request holds the application's credentials, and Redis shows what
 * passes through it in its slow log and to `MONITOR`. The private key never leaves this process.
 */
export class Seal {
  readonly #pair = createECDH('prime256v1');
  readonly publicKey = this.#pair.generateKeys('base64url');
  readonly #shared = new Map<string, Buffer>();

  close(peerKey: string, message: unknown): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#keyFor(peerKey), nonce);
    const sealed = [cipher.update(JSON.stringify(message)), cipher.final()];
    return Buffer.concat([nonce, cipher.getAuthTag(), ...sealed]);
  }

  open(peerKey: string, sealed: Buffer): unknown {
    const decipher = createDecipheriv(CIPHER, this.#keyFor(peerKey), sealed.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const plain = Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
    return JSON.parse(plain.toString());
  }

  #keyFor(peerKey: string): Buffer {
    const key =
      this.#shared.get(peerKey) ?? createHash('sha256').update(this.#pair.computeSecret(peerKey, 'base64url')).digest();
    this.#shared.set(peerKey, key);
    return key;
  }
}
