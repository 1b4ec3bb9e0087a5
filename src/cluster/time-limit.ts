import type { KubeApi } from './api.js';
import { failure } from './result.js';

/**
 * Gives the work this long in all, however many calls it makes, and then closes the API. Undefined if the time
 * ran out.
 */
export async function withinTime<Value>(
  api: KubeApi,
  limitMs: number,
  work: (api: KubeApi) => Promise<Value>,
): Promise<Value | undefined> {
  let isOver = false;
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, limitMs, undefined)));
  // Closing ends the calls in flight. Abandoned work would go on to make new ones, and keep the process alive.
  const tooLate = Promise.resolve(failure(undefined, 'the time is up'));
  const limited: KubeApi = {
    request: (request) => (isOver ? tooLate : api.request(request)),
    stream: (request, onLine) => (isOver ? tooLate : api.stream(request, onLine)),
    transport: () => api.transport(),
    close: () => api.close(),
  };
  try {
    return await Promise.race([work(limited), expiry]);
  } finally {
    isOver = true;
    clearTimeout(timer);
    api.close();
  }
}
