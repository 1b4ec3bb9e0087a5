// Reads a review's body within limits that hold under the chart's memory limit.
import type { IncomingMessage } from 'node:http';

const KIB = 1024;
const MIB = KIB * KIB;

/** Two objects of up to 3 MiB and their envelope, as in controller-runtime. */
export const MAX_BODY_BYTES = 7 * MIB;
/** Real reviews are smaller than this, and are never turned away for the sake of large ones. */
const SMALL_BODY_BYTES = 64 * KIB;
const MAX_LARGE_BYTES_IN_FLIGHT = 16 * MIB;
/** Two bytes of JSON can become sixty on the heap. A review of CoreDNS has about 500. */
const MAX_JSON_CONTAINERS = 50_000;

class BodyError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

const tooLarge = () => new BodyError(413, 'the body is over 7 MiB, which is more than any review holds');

const [QUOTE, BACKSLASH, BRACE, BRACKET] = Buffer.from('"\\{[');

function countContainers(bytes: Buffer): number {
  let count = 0;
  let inString = false;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    if (byte === QUOTE) inString = !inString;
    else if (inString) index += Number(byte === BACKSLASH);
    else if (byte === BRACE || byte === BRACKET) count++;
  }
  return count;
}

/** Plain JSON.parse, which makes `__proto__` an own key. Refusing or dropping it would be a bypass. */
function parse(bytes: Buffer): unknown {
  if (bytes.length > MAX_JSON_CONTAINERS && countContainers(bytes) > MAX_JSON_CONTAINERS) {
    return new BodyError(400, `the body has more than ${MAX_JSON_CONTAINERS} objects and arrays`);
  }
  try {
    return JSON.parse(bytes.toString());
  } catch (error) {
    return new BodyError(
      400,
      bytes.length === 0 ? 'the body is empty' : `the body is not JSON: ${(error as Error).message}`,
    );
  }
}

type Done = (error: Error | null, body?: unknown) => void;

export class BodyReader {
  #largeBytes = 0;
  readonly #held = new WeakMap<IncomingMessage, number>();

  /** Calls `done` once. After a refusal the rest is read and dropped, so that the caller sees the answer. */
  read(request: IncomingMessage, done: Done): void {
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) {
      done(tooLarge());
      return;
    }
    let chunks: Buffer[] | undefined = [];
    let size = 0;
    const refuse = (error: Error) => {
      if (chunks === undefined) return;
      chunks = undefined;
      this.release(request);
      done(error);
    };
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (chunks === undefined) return;
      chunks.push(chunk);
      if (size > MAX_BODY_BYTES) refuse(tooLarge());
      else if (size > SMALL_BODY_BYTES && !this.#hold(request, size)) {
        refuse(new BodyError(503, 'too many large reviews are under way; try again'));
      }
    });
    request.on('error', () => refuse(new BodyError(400, 'the body was cut short')));
    request.on('end', () => {
      if (chunks === undefined) return;
      const body = parse(chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks));
      if (body instanceof BodyError) {
        refuse(body);
        return;
      }
      chunks = undefined;
      done(null, body);
    });
  }

  /** A large body counts until its review is answered, since its parsed form is held that long. */
  release(request: IncomingMessage): void {
    if (this.#largeBytes === 0) return;
    this.#largeBytes -= this.#held.get(request) ?? 0;
    this.#held.delete(request);
  }

  #hold(request: IncomingMessage, size: number): boolean {
    this.#largeBytes += size - (this.#held.get(request) ?? 0);
    this.#held.set(request, size);
    return this.#largeBytes <= MAX_LARGE_BYTES_IN_FLIGHT;
  }
}
