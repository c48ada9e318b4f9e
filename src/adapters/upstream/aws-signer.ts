import type { Dispatcher } from 'undici';
import { headerOf, pathOf, type Headers } from '../../base/http.js';
import { groupBy, messageOf } from '../../base/values.js';
import type { defaultProvider } from './aws-client.js';
import { awsTransport } from './aws-transport.js';

const SIGNATURE_HEADERS = ['authorization', 'x-amz-date', 'x-amz-content-sha256', 'x-amz-security-token'];
// A proxy on the way to AWS may change other headers.
const SIGNED_HEADER = /^(content-type$|x-amzn?-)/;
const REGION_IN_HOST = /\.([a-z]{2,4}(?:-[a-z]+){1,3}-\d)\./;
const REGION_IN_SCOPE = /^AWS4-HMAC-SHA256 Credential=[^/]*\/\d{8}\/([a-z\d-]+)\//;
// Three values each, of the current credentials and of those that requests under way may still hold.
const MOST_SECRETS = 9;

/** A request less the signature that its client made for Siskin's address. */
export function withoutSignature(headers: Headers): Headers {
  if (headers['x-amz-date'] === undefined) return headers;
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !SIGNATURE_HEADERS.includes(name)));
}

/** Signs requests to one upstream, with credentials from wherever AWS's SDKs look for them. */
export class AwsSigner {
  /** AWS quotes the session token when it refuses a signature. */
  secrets: string[] = [];
  readonly #host: string;
  #credentials: ReturnType<typeof defaultProvider> | undefined;

  constructor(
    url: string,
    private readonly region: string | undefined,
    private readonly agent: Dispatcher,
  ) {
    this.#host = new URL(url).host;
  }

  /** The request's headers with Siskin's signature in place of any key. Rejects with a message for the user. */
  async sign(method: string, { path, headers }: { path: string; headers: Headers }, body: Buffer): Promise<Headers> {
    // Any page that is open on this machine can post to a port on loopback.
    if (headers.origin !== undefined) throw new Error("a web page's request is not signed with Siskin's AWS rights");
    const region = this.#regionFor(headers);
    // Loaded late, because most sidecars never need it.
    const { defaultProvider, Sha256, SignatureV4 } = await import('./aws-client.js');
    this.#credentials ??= defaultProvider({ clientConfig: { requestHandler: awsTransport(this.agent) } });
    const credentials = await this.#credentials().catch((error: unknown) => {
      throw new Error(`sigv4 is set, and Siskin has no AWS credentials of its own: ${messageOf(error)}`);
    });
    const { accessKeyId, secretAccessKey, sessionToken = '' } = credentials;
    const fresh = [accessKeyId, secretAccessKey, sessionToken].filter((each) => each.length >= 8);
    this.secrets = [...new Set([...fresh, ...this.secrets])].slice(0, MOST_SECRETS);

    const { authorization: _bearer, 'x-api-key': _key, ...kept } = withoutSignature(headers);
    const covered = Object.keys(kept).filter((name) => SIGNED_HEADER.test(name));
    const query = groupBy(new URLSearchParams(path.slice(pathOf(path).length)), ([name]) => name);
    const service = this.#host.includes('bedrock-mantle') ? 'bedrock-mantle' : 'bedrock';
    const signed = await new SignatureV4({ credentials, region, service, sha256: Sha256 }).sign({
      method,
      protocol: 'https:',
      hostname: this.#host,
      // As it is on the wire: the signer encodes it a second time, as AWS does.
      path: pathOf(path),
      query: Object.fromEntries([...query].map(([name, pairs]) => [name, pairs.map(([, value]) => value)])),
      headers: { ...Object.fromEntries(covered.map((name) => [name, headerOf(kept, name)])), host: this.#host },
      body,
    });
    return { ...kept, ...signed.headers };
  }

  #regionFor(headers: Headers): string {
    const region =
      this.region ??
      REGION_IN_HOST.exec(this.#host)?.[1] ??
      REGION_IN_SCOPE.exec(headerOf(headers, 'authorization'))?.[1] ??
      (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION);
    if (!region) throw new Error("the upstream's address names no AWS region: set sigv4: {region: …}, or AWS_REGION");
    return region;
  }
}
