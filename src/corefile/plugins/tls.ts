import { parseIP, parsePort, splitHostPort } from '../../go/net.js';
import { urlFault } from '../../go/url.js';
import { changing } from '../release.js';
import { optionalPemFile, pemFile } from '../setup/file-values.js';
import {
  lastOption,
  line,
  many,
  oneOrMore,
  optional,
  type OptionSpec,
  type PluginSpec,
  type Use,
} from '../setup/spec.js';
import { any, oneOf, satisfying, text } from '../setup/values.js';
import { transparent } from './configuring.js';

const certificate = line(pemFile, pemFile, optional(optionalPemFile));
const MANUAL_TLS = ['client_auth', 'keylog'];
const acmeSetting: OptionSpec = { since: '1.14.7', args: line(text), once: true };

// Source: `validateACMEOptions` in plugin/tls/acme.go.
const acmeDomain = satisfying('a domain such as dns.example.com or *.example.com', (word) => {
  const name = word.replace(/\.$/, '').replace(/^\*\./, '');
  return name !== '' && !/[*:/,]|\.\../.test(name) && parseIP(name) === undefined;
});
const acmeDirectory = satisfying(
  'a URL such as https://ca.example.com/directory',
  (word) => /^https?:\/\/[^/?#]/i.test(word) && urlFault(word) === undefined,
);
const acmeResolver = satisfying('a host and a port, such as 192.0.2.1:53', (word) => {
  const { host = '', port = '' } = splitHostPort(word) ?? {};
  return word === '' || (host !== '' && (parsePort(port) ?? 0) > 0);
});

/** With files, the options are those for a given certificate. With none, those for ACME. */
function checkTls(use: Use): void {
  const { line: first } = use;
  const acme = first.args.length === 0 && first.release.atLeast('1.14.7');
  if (!acme) first.expect(certificate);
  else if (use.isFullyRead && lastOption(use, 'acme') === undefined)
    first.conflict('with neither files nor an acme line', 'name a certificate and its key');
  for (const option of use.options.filter(({ name }) => MANUAL_TLS.includes(name) === acme)) {
    option.conflict(
      acme ? 'without certificate files' : 'together with certificate files',
      'remove the option',
    );
  }
}

export const tls: PluginSpec = {
  args: line(many(text)),
  repeat: 'allowed',
  block: changing('unread', ['1.5.1', 'options']),
  check: checkTls,
  options: {
    acme: { ...acmeSetting, args: oneOrMore(acmeDomain) },
    ca: { ...acmeSetting, args: line(acmeDirectory) },
    ca_root: { ...acmeSetting, args: line(optionalPemFile) },
    client_auth: {
      since: '1.5.1',
      args: line(oneOf(['nocert', 'request', 'require', 'verify_if_given', 'require_and_verify'])),
    },
    email: acmeSetting,
    keylog: { effect: 'none', since: '1.14.3', args: line(any('a file')) },
    resolver: { ...acmeSetting, args: line(acmeResolver) },
    storage: acmeSetting,
  },
  configure: transparent,
};
