/** A KubeApi over a table of paths. A number stands for that HTTP status. */
export function fakeApi(routes = {}) {
  const calls = [];
  return {
    routes,
    calls,
    async request(request) {
      calls.push(request);
      const route = routes[request.path] ?? 404;
      const body = await (typeof route === 'function' ? route(request) : route);
      if (typeof body === 'number')
        return { ok: false, status: body, reason: `${request.path} answered ${body}` };
      return { ok: true, body, warnings: [] };
    },
    close() {},
  };
}
