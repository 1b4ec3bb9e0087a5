// A folder of src imports only from itself and the rows above its own. ARCHITECTURE.md says what each holds.
const PURE_ROWS = [
  ['text', 'catalog', 'go'],
  ['image', 'kube', 'corefile'],
  ['dns', 'settings'],
  ['versions'],
  ['model'],
  ['policy'],
  ['upgrade'],
];
const ROWS = [
  ...PURE_ROWS,
  ['cluster', 'manifests'],
  ['admission', 'tls', 'audit', 'registry'],
  ['server'],
  ['cli'],
];

const under = (folders) => `^src/(${folders.join('|')})/`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    rule('no-cycle', {}, { circular: true }),
    rule('every-folder-has-a-row', { path: '^src/', pathNot: under(ROWS.flat()) }, {}),
    ...ROWS.flatMap((row, index) =>
      row.map((folder) =>
        rule(
          `${folder}-imports-only-rows-above`,
          { path: under([folder]) },
          { path: '^src/', pathNot: under([folder, ...ROWS.slice(0, index).flat()]) },
        ),
      ),
    ),
    rule(
      'pure-rows-do-no-io',
      { path: under(PURE_ROWS.flat()) },
      { dependencyTypes: ['core'], path: '^(fs|http|https|http2|tls|dns|dgram|child_process|process)(/|$)' },
    ),
    rule('dns-knows-no-kubernetes', { path: under(['dns']) }, { path: under(['kube', 'image']) }),
    rule('only-cluster-uses-the-client', { pathNot: under(['cluster']) }, { path: '@kubernetes/' }),
  ],
  options: {
    // Imports of types count too.
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
  },
};
