// How a registry is reached: TLS, logins and proxies on the real one, and faults from a server in front of it.
import { createSign } from 'node:crypto';
import { request } from 'node:http';
import { connect } from 'node:net';
import { delimiter } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { freePort, LOOPBACK } from '../../../scripts/lab/ports.js';
import { LabRegistry, REGISTRY_LOGIN, whyNoRegistry } from '../../../scripts/lab/registry.js';
import { describeUnless } from '../../support/lab-programs.js';
import { isLongRun } from '../../support/long-run.js';
import { certificate, cli, dockerConfig, fileOf, folderOf, PROXIED_HOST, serve } from './support.js';

const { username, password } = REGISTRY_LOGIN;
const BASIC = btoa(`${username}:${password}`);
const TAGS = ['v1.12.1', 'v1.12.2', 'v1.12.3'];

const loggedInTo = (host, entry = { auth: BASIC }) => dockerConfig({ auths: { [host]: entry } });

/** No output may hold a secret. */
async function ask(command, name, flags, env) {
  const outcome = await cli(['images', command, name, '--platform=linux/amd64', ...flags], env);
  for (const secret of [password, BASIC]) expect(outcome.stdout + outcome.stderr).not.toContain(secret);
  return outcome;
}
const check = (host, flags = [], env = {}) => ask('check', `${host}/k8s/coredns:${TAGS[0]}`, flags, env);
const lock = (host) => ask('lock', `${host}/k8s/coredns`, ['--output=json']);

const FOUND = { code: 0, stderr: '' };
const failure = (cause) => ({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });

function helperSaying(script) {
  const bin = folderOf({ 'docker-credential-lab': `#!/bin/sh\n${script}\n` });
  return { PATH: bin + delimiter + process.env.PATH };
}

describeUnless(await whyNoRegistry())('reaching a registry', () => {
  let tls, open, guarded, trusting;

  beforeAll(async () => {
    [tls, open] = await Promise.all([certificate(), LabRegistry.start()]);
    guarded = await LabRegistry.start({ tls, auth: 'basic', sharing: open });
    trusting = ['--registry-ca', tls.certFile];
    for (const tag of TAGS) open.push(`k8s/coredns:${tag}`, 'linux/amd64');
  });
  afterAll(() => Promise.all([open?.stop(), guarded?.stop()]));

  function passOn({ url, method, headers }, response) {
    const options = { method, headers: { accept: headers.accept ?? '*/*' } };
    request(`http://${open.host}${url.replace(/^http:\/\/[^/]+/, '')}`, options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    ).end();
  }

  it('needs the CA and the login, and says which is lacking', async () => {
    const { host } = guarded;
    expect(await check(host, [], loggedInTo(host))).toEqual(failure('--registry-ca'));
    expect(await check(host, trusting, loggedInTo('other.test'))).toEqual(
      failure('No login for it was found'),
    );
    expect(await check(host, trusting, loggedInTo(host, { auth: btoa('lab:no') }))).toEqual(
      failure('not accepted'),
    );
    expect(await check(host, trusting, loggedInTo(`https://${host}/v2/`))).toMatchObject(FOUND);
  });

  it("takes Podman's login for the longest part of the path", async () => {
    const wrong = { auth: btoa('lab:no') };
    const auths = {
      [guarded.host]: wrong,
      [`${guarded.host}/k8s`]: { auth: BASIC },
      [`${guarded.host}/k8s/core`]: wrong,
    };
    expect(await check(guarded.host, trusting, { REGISTRY_AUTH_FILE: fileOf({ auths }) })).toMatchObject(
      FOUND,
    );
  });

  it('asks a credential helper, and never repeats what it or a broken file holds', async () => {
    const { host } = guarded;
    const answer = JSON.stringify({ Username: username, Secret: password });
    const config = dockerConfig({ credsStore: 'absent', credHelpers: { [host]: 'lab' } });
    const helper = helperSaying(`[ "$1 $(cat)" = 'get ${host}' ] && echo '${answer}'`);
    expect(await check(host, trusting, { ...config, ...helper })).toMatchObject(FOUND);
    expect(await check(host, trusting, config)).toEqual(failure('is not on PATH'));
    expect(await check(host, trusting, { ...config, ...helperSaying(`echo ${password}`) })).toEqual(
      failure('gave no login'),
    );
    expect(await check(host, trusting, dockerConfig(`{"auths": ${BASIC}`))).toEqual(failure('Mend its JSON'));
  });

  it('gets a token for a password, and for an identity token', async () => {
    const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
    const service = await serve(async (asked, response) => {
      const fields = new URLSearchParams(
        asked.method === 'POST' ? await text(asked) : asked.url.split('?')[1],
      );
      if (asked.headers.authorization !== `Basic ${BASIC}` && fields.get('refresh_token') !== password)
        return response.writeHead(401).end();
      const [type, name, action] = fields.get('scope').split(':');
      const claims = {
        iss: 'lab',
        aud: fields.get('service'),
        exp: 2 ** 32,
        access: [{ type, name, actions: [action] }],
      };
      const signed = `${encoded({ alg: 'ES256', x5c: [tls.cert.replace(/-.*-|\s/g, '')] })}.${encoded(claims)}`;
      const signature = createSign('sha256')
        .update(signed)
        .sign({ key: tls.key, dsaEncoding: 'ieee-p1363' }, 'base64url');
      response.end(
        JSON.stringify({ [asked.method === 'POST' ? 'access_token' : 'token']: `${signed}.${signature}` }),
      );
    });
    const token = {
      realm: `http://${service.host}/token`,
      service: 'lab',
      issuer: 'lab',
      rootcertbundle: tls.certFile,
    };
    const registry = await LabRegistry.start({ tls, auth: { token }, sharing: open });
    onTestFinished(() => registry.stop());
    const { host } = registry;
    expect(await check(host, trusting, loggedInTo(host))).toMatchObject(FOUND);
    expect(service.requests).toHaveLength(1);
    expect(await check(host, trusting, loggedInTo(host, { identitytoken: password }))).toMatchObject(FOUND);
    expect(await check(host, trusting)).toEqual(failure('docker login'));
  });

  it('goes through a proxy, with TLS and without', async () => {
    const proxy = await serve(passOn);
    const tunnels = [];
    proxy.server.on('connect', ({ url, headers }, socket) => {
      tunnels.push([url, headers['proxy-authorization'], headers.authorization]);
      const upstream = connect(Number(guarded.host.split(':')[1]), LOOPBACK, () =>
        socket.write('HTTP/1.1 200 OK\r\n\r\n'),
      );
      for (const each of [socket, upstream]) each.on('error', () => undefined);
      socket.pipe(upstream).pipe(socket);
    });
    const address = `http://${username}:${password}@${proxy.host}`;
    expect(
      await check(PROXIED_HOST, trusting, { ...loggedInTo(PROXIED_HOST), HTTPS_PROXY: address }),
    ).toMatchObject(FOUND);
    expect(tunnels[0]).toEqual([`${PROXIED_HOST}:443`, `Basic ${BASIC}`, undefined]);
    expect(await check(PROXIED_HOST, ['--plain-http'], { http_proxy: address })).toMatchObject(FOUND);
    const gone = `http://${username}:${password}@${LOOPBACK}:${await freePort()}`;
    expect(await check(PROXIED_HOST, [], { HTTPS_PROXY: gone })).toEqual(
      failure(`through the proxy ${LOOPBACK}`),
    );
  });

  it('follows a redirect to another host without the login, and ignores its challenge', async () => {
    const storage = await serve(passOn);
    const challenger = await serve((_, response) =>
      response.writeHead(401, { 'www-authenticate': `Bearer realm="http://${storage.host}/token"` }).end(),
    );
    let target = storage;
    const front = await serve(({ url, headers }, response) =>
      headers.authorization
        ? response.writeHead(307, { location: `http://${target.host}${url}` }).end()
        : response.writeHead(401, { 'www-authenticate': 'Basic realm="lab"' }).end(),
    );
    expect(await check(front.host, [], loggedInTo(front.host))).toMatchObject(FOUND);
    target = challenger;
    expect(await check(front.host, [], loggedInTo(front.host))).toEqual(failure('refuses access'));
    expect(
      [...storage.requests, ...challenger.requests].filter(({ authorization }) => authorization),
    ).toEqual([]);
  });

  it('reads every page of tags, and waits out a 429', async () => {
    const refused = new Set();
    const front = await serve((asked, response) => {
      if (!refused.has(asked.url) && refused.add(asked.url) && asked.url.includes('/manifests/'))
        return response.writeHead(429).end();
      if (!asked.url.includes('/tags/list')) return passOn(asked, response);
      const at = TAGS.indexOf(asked.url.split('last=')[1]) + 1;
      const link =
        at + 1 < TAGS.length ? { link: `</v2/k8s/coredns/tags/list?n=1&last=${TAGS[at]}>; rel="next"` } : {};
      response.writeHead(200, link).end(JSON.stringify({ tags: [TAGS[at]] }));
    });
    const { stdout } = await lock(front.host);
    expect(JSON.parse(stdout).images.allow.map((entry) => /:(v[^@]+)/.exec(entry)[1])).toEqual(TAGS);
  });

  it.each([
    ['a web page', (response) => response.end('<html>'), 'did not answer with'],
    ['other JSON', (response) => response.end('{"a": 1}'), 'did not answer with'],
    ['an error that echoes a secret', (response) => response.writeHead(500).end(password), 'answered 500'],
    [
      'a long 429',
      (response) => response.writeHead(429, { 'retry-after': '3600' }).end(),
      'too many requests',
    ],
    [
      'a redirect to itself',
      (response) => response.writeHead(302, { location: '/v2/' }).end(),
      'lead nowhere',
    ],
    ['too much', (response) => response.end(Buffer.alloc(5 * 2 ** 20)), 'over 4 MiB'],
    ['no HTTP', (response) => response.socket.end('220 mail\r\n'), 'is not HTTP'],
  ])('gives up on %s', async (_, answer, cause) => {
    const { host } = await serve((_request, response) => answer(response));
    expect(await check(host)).toEqual(failure(cause));
  });

  it('gives up on pages without end, and on a registry that is down', async () => {
    const { host } = await serve(({ url }, response) =>
      response.writeHead(200, { link: `<${url}>; rel="next"` }).end('{"tags": []}'),
    );
    expect(await lock(host)).toEqual(failure('which is the limit'));
    expect(await lock(`${LOOPBACK}:${await freePort()}`)).toEqual(failure('refused'));
  });

  it.runIf(isLongRun)('gives up on a proxy that never answers', async () => {
    const { host, server } = await serve(passOn);
    server.on('connect', (_, socket) => socket.on('error', () => undefined));
    expect(await check(PROXIED_HOST, [], { HTTPS_PROXY: host })).toEqual(failure('no answer in 10 s'));
  });

  it.runIf(isLongRun)('gives up on an answer that never ends', async () => {
    const { host } = await serve((_, response) => response.write('{'));
    expect(await check(host)).toEqual(failure('no answer in 10 s'));
  });
});
