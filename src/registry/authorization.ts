// Answers a registry's 401 (distribution's docs/spec/auth: token.md and oauth.md).
import * as z from 'zod/mini';
import type { Login } from './credentials.js';
import { parseJson } from './json.js';
import { type Call, RegistryError, type Reply, type Transport } from './transport.js';

const tokenSchema = z.object({ token: z.nullish(z.string()), access_token: z.nullish(z.string()) });

export const isRefusal = ({ status }: Reply): boolean => status === 401 || status === 403;

/** The parameters of the header's Bearer challenge, if it has one. */
function bearerChallenge(header: string): Map<string, string> | undefined {
  const [, parameters] = /(?:^|,)\s*bearer\s(.*)/i.exec(header) ?? [];
  if (parameters === undefined) return undefined;
  const pairs = [...parameters.matchAll(/\b(\w+)\s*=\s*(?:"([^"]*)"|([^\s,]*))/g)];
  // The first of a name wins, since another scheme's parameters may follow.
  return new Map(
    pairs.reverse().map(([, name = '', quoted, bare]) => [name.toLowerCase(), quoted ?? bare ?? '']),
  );
}

function tokenCall(realm: URL, fields: Record<string, string>, login: Login | undefined): Call {
  if (login?.kind === 'identity-token') {
    const grant = { grant_type: 'refresh_token', refresh_token: login.token, client_id: 'coredns-guard' };
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return {
      url: realm,
      method: 'POST',
      headers,
      body: new URLSearchParams({ ...fields, ...grant }).toString(),
    };
  }
  const url = new URL(realm);
  for (const [name, value] of Object.entries(fields)) url.searchParams.set(name, value);
  return { url, authorization: login?.kind === 'password' ? `Basic ${login.basic}` : undefined };
}

/** The Authorization header that the challenge asks for. Undefined if the login gets none. */
export async function authorizationFor(
  challenged: Reply,
  scope: string,
  login: Login | undefined,
  transport: Transport,
): Promise<string | undefined> {
  const challenge = bearerChallenge(challenged.header('www-authenticate'));
  if (challenge === undefined) return login?.kind === 'password' ? `Basic ${login.basic}` : undefined;
  if (login?.kind === 'registry-token') return `Bearer ${login.token}`;

  const realm = URL.parse(challenge.get('realm') ?? '');
  if (realm === null)
    throw new RegistryError(`${challenged.url.host} asks for a token, but names no token service.`);
  const service = challenge.get('service');
  const fields = { ...(service && { service }), scope: challenge.get('scope') ?? scope };
  const reply = await transport.send(tokenCall(realm, fields, login));
  if (isRefusal(reply)) return undefined;
  const granted = reply.status === 200 ? parseJson(tokenSchema, reply.body) : undefined;
  const token = [granted?.token, granted?.access_token].find(Boolean);
  if (token) return `Bearer ${token}`;
  throw new RegistryError(`the token service at ${realm.host} answered ${reply.status} with no token.`);
}
