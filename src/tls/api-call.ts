import type * as z from 'zod/mini';
import type { ApiRequest, KubeApi } from '../cluster/api.js';

/** Names this program in managedFields. */
export const FIELD_MANAGER = 'coredns-guard';

/** Another replica wrote first. That is normal: the next pass reads what it wrote. */
export class LostRace extends Error {}

/** The parsed answer, or undefined for a 404. Any other failure ends the pass that made the call. */
export async function callApi<T>(
  api: KubeApi,
  request: ApiRequest,
  schema: z.ZodMiniType<T>,
): Promise<T | undefined> {
  const result = await api.request(request);
  if (!result.ok) {
    if (result.status === 404) return undefined;
    throw result.status === 409 ? new LostRace(result.reason) : new Error(result.reason);
  }
  const parsed = schema.safeParse(result.body);
  if (!parsed.success) throw new Error(`${request.method} ${request.path} returned an unexpected object`);
  return parsed.data;
}
