import { clientTlsFiles } from '../setup/file-values.js';
import { fixedCount, line, oneOrMore, type OptionSpec, type PluginSpec } from '../setup/spec.js';
import { any, duration } from '../setup/values.js';
import { bareFlag, fallthrough, flag, setting, upstream, zones } from './common.js';
import { zoneHolder, zonesOfAll } from './configuring.js';

const seconds = duration({ min: '0s', bareSeconds: true });
const leaseTtl: OptionSpec = {
  effect: 'none',
  since: '1.12.4',
  args: fixedCount({
    expects: seconds.expects,
    check(word, at) {
      if (word.text.trim() !== '') at.check(seconds, word);
    },
  }),
};

export const etcd: PluginSpec = {
  args: zones,
  repeat: 'unread',
  options: {
    credentials: { since: '1.4.0', args: line(any('a user name'), any('a password')) },
    debug: { ...bareFlag, obsoleteFrom: '1.2.0' },
    endpoint: { args: oneOrMore(any('a URL')) },
    fallthrough,
    'max-lease-ttl': leaseTtl,
    'min-lease-ttl': leaseTtl,
    no_apex_fallback: { since: '1.15.0', ...flag },
    path: setting,
    stubzones: { ...bareFlag, obsoleteFrom: '1.4.0' },
    tls: { args: clientTlsFiles },
    upstream,
  },
  configure: (uses) => zoneHolder(uses, zonesOfAll(uses)),
};
