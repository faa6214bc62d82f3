import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { constants, deflateRaw, inflateRaw } from 'node:zlib';
import { Failure } from '../model/failure.ts';
import type { Backup } from '../store/backups.ts';

// Version 1 is a nonce, a tag, and the deflated bytes under AES-256-GCM. The row's identity and the facts that steer a
// restore are authenticated with them, so sealed bytes cannot be moved to another row or aimed at another vhost.
export const SEAL_VERSION = 1;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

type Label = Pick<Backup, 'id' | 'kind' | 'broker' | 'vhost' | 'sha256' | 'keyId' | 'sealVersion'>;

function associatedData({ sealVersion, keyId, id, kind, broker, vhost, sha256 }: Label): Buffer {
  return Buffer.from(JSON.stringify([sealVersion, keyId, id, kind, broker, vhost, sha256]));
}

function derive(secretKey: Buffer, purpose: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync('sha256', secretKey, '', `tapline ${purpose}`, bytes));
}

export class Seal {
  /** Names the key, and tells nothing of it. */
  readonly keyId: string;
  readonly #key: Buffer;

  constructor(secretKey: Buffer) {
    this.keyId = derive(secretKey, 'key id', 6).toString('hex');
    this.#key = derive(secretKey, 'backups', 32);
  }

  async close(label: Label, bytes: Buffer): Promise<Buffer> {
    const deflated = await promisify(deflateRaw)(bytes, { level: constants.Z_BEST_SPEED });
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#key, nonce).setAAD(associatedData(label));
    const body = [cipher.update(deflated), cipher.final()];
    return Buffer.concat([nonce, cipher.getAuthTag(), ...body]);
  }

  async open(label: Label, sealed: Buffer): Promise<Buffer> {
    const { id, keyId, sealVersion } = label;
    if (sealVersion !== SEAL_VERSION) {
      throw new Failure('REFUSED', `Backup ${id} is sealed in format ${sealVersion}, which needs a newer Tapline.`);
    }
    if (keyId !== this.keyId) {
      throw new Failure(
        'REFUSED',
        `Backup ${id} is sealed under the key ${keyId}, and this gateway has the key ${this.keyId}. Set secretKey to the key that it was sealed under, or upload a copy of it.`,
      );
    }
    try {
      const nonce = sealed.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv('aes-256-gcm', this.#key, nonce, { authTagLength: TAG_BYTES })
        .setAAD(associatedData(label))
        .setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const body = [decipher.update(sealed.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()];
      return await promisify(inflateRaw)(Buffer.concat(body));
    } catch {
      throw new Failure(
        'REFUSED',
        `Backup ${id} is damaged: what the store holds is not what was sealed. Use another backup, or upload a copy of this one.`,
      );
    }
  }
}
