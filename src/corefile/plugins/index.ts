import type { PluginSpec } from '../setup/spec.js';
import { acl } from './acl.js';
import { anyType } from './any.js';
import { auto } from './auto.js';
import { autopath } from './autopath.js';
import { azure } from './azure.js';
import { bind } from './bind.js';
import { cache } from './cache.js';
import { chaos } from './chaos.js';
import { clouddns } from './clouddns.js';
import { dns64 } from './dns64.js';
import { dynupdate } from './dynupdate.js';
import { erratic } from './erratic.js';
import { etcd } from './etcd.js';
import { federation } from './federation.js';
import { file } from './file.js';
import { forward } from './forward.js';
import { grpc } from './grpc.js';
import { health } from './health.js';
import { hosts } from './hosts.js';
import { k8sExternal } from './k8s-external.js';
import { kubernetes } from './kubernetes.js';
import {
  grpcServer,
  https,
  https3,
  multisocket,
  proxyproto,
  quic,
  shed,
  timeouts,
} from './listener-settings.js';
import { loadbalance } from './loadbalance.js';
import { local } from './local.js';
import { debug, dnstap, errors, log, trace } from './logging.js';
import { loop } from './loop.js';
import { bufsize, header, minimal, nsid } from './message-edits.js';
import { nomad } from './nomad.js';
import { pprof } from './pprof.js';
import { on, reload, root } from './process-settings.js';
import { prometheus } from './prometheus.js';
import { proxy } from './proxy.js';
import { ready } from './ready.js';
import { cancel, geoip, metadata } from './request-context.js';
import { rewrite } from './rewrite.js';
import { route53 } from './route53.js';
import { secondary } from './secondary.js';
import { dnssec, sign } from './signing.js';
import { siit } from './siit.js';
import { template } from './template.js';
import { tls } from './tls.js';
import { transfer } from './transfer.js';
import { tsig } from './tsig.js';
import { view } from './view.js';
import { whoami } from './whoami.js';

/**
 * Every plugin that a stock CoreDNS has had, in the order in which they see a query. Source: `plugin.cfg` and
 * each plugin's setup code, at the tags of github.com/coredns/coredns. README.md one folder up says how to add one.
 */
export const PLUGINS: ReadonlyMap<string, PluginSpec> = new Map(
  Object.entries({
    root,
    metadata,
    geoip,
    cancel,
    proxyproto,
    quic,
    grpc_server: grpcServer,
    https,
    https3,
    timeouts,
    multisocket,
    reload,
    nsid,
    bufsize,
    bind,
    debug,
    trace,
    ready,
    health,
    pprof,
    shed,
    prometheus,
    errors,
    log,
    dnstap,
    local,
    dns64,
    siit,
    any: anyType,
    chaos,
    loadbalance,
    tsig,
    rewrite,
    autopath,
    acl,
    cache,
    header,
    dnssec,
    tls,
    minimal,
    template,
    transfer,
    dynupdate,
    hosts,
    route53,
    azure,
    clouddns,
    federation,
    k8s_external: k8sExternal,
    kubernetes,
    file,
    auto,
    secondary,
    etcd,
    loop,
    forward,
    proxy,
    grpc,
    erratic,
    whoami,
    on,
    sign,
    view,
    nomad,
  }),
);
