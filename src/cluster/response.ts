// Reads the body of an HTTP response, within a size limit.
import type { IncomingMessage } from 'node:http';
import type { HttpAnswer } from './result.js';

const MIB = 1024 * 1024;
const MAX_ANSWER_MIB = 32;
// The API server takes a request of at most 3 MiB, and JSON's escapes can make an object longer.
const MAX_LINE_MIB = 8;
const NEWLINE = 0x0a;

function warningsOf({ headersDistinct }: IncomingMessage): string[] {
  return (headersDistinct.warning ?? []).map((header) =>
    header.replace(/^\d+ \S+ "|"$/g, '').replace(/\\(.)/g, '$1'),
  );
}

/** Only the form in seconds, as in client-go (rest/with_retry.go, retryAfterSeconds). */
function retryAfterMsOf({ headers }: IncomingMessage): number | undefined {
  const seconds = headers['retry-after'] ?? '';
  return /^\d+$/.test(seconds) ? Number(seconds) * 1000 : undefined;
}

export async function readAnswer(response: IncomingMessage): Promise<HttpAnswer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_ANSWER_MIB * MIB) throw new Error(`the answer is over ${MAX_ANSWER_MIB} MiB`);
    chunks.push(chunk);
  }
  return {
    status: response.statusCode ?? 0,
    text: Buffer.concat(chunks).toString(),
    warnings: warningsOf(response),
    retryAfterMs: retryAfterMsOf(response),
  };
}

export function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    throw new Error('a line of the answer is not JSON');
  }
}

export async function readLines(response: IncomingMessage, onLine: (line: string) => void): Promise<void> {
  let parts: Buffer[] = [];
  let size = 0;
  const append = (part: Buffer) => {
    size += part.length;
    if (size > MAX_LINE_MIB * MIB) throw new Error(`a line of the answer is over ${MAX_LINE_MIB} MiB`);
    parts.push(part);
  };
  const deliver = () => {
    const line = Buffer.concat(parts).toString();
    parts = [];
    size = 0;
    if (line.trim() !== '') onLine(line);
  };
  for await (const chunk of response as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      append(chunk.subarray(start, end));
      deliver();
      start = end + 1;
    }
    append(chunk.subarray(start));
  }
  deliver();
}
