import type { PluginConfig } from './config.js';
import { configureBlock } from './configure.js';
import { lintLayout } from './layout-lint.js';
import { ExpansionBudget, MAX_LISTENERS, MAX_WORDS } from './limits.js';
import { readListeners } from './listeners.js';
import type { Objection } from './objection.js';
import { absentPlugin, omittedPlugin, unknownPlugin } from './plugin-names.js';
import { PLUGINS } from './plugins/index.js';
import { PodFiles } from './pod-files.js';
import type { PodView } from './pod-view.js';
import { ProblemCollector } from './problem-collector.js';
import { placeVersion, type Release } from './release.js';
import { BlockContext } from './setup/block-context.js';
import { setupCheck } from './setup/setup.js';
import type { Use } from './setup/spec.js';
import { toDirective } from './syntax/directive.js';
import type { Token } from './syntax/lexer.js';
import { isPluginName, parse, type ParsedBlock, type UseTokens } from './syntax/parser.js';
import { trimmed } from './trimmed.js';
import type { CorefileAnalysis, CorefileRequest, Directive, Problem } from './types.js';

const isStockPlugin = (name: string): boolean => PLUGINS.has(name);

interface Analysis {
  readonly extraPlugins: readonly string[];
  readonly lacks: CorefileRequest['lacks'];
  readonly release: Release;
  readonly files: PodFiles;
  readonly configBudget: ExpansionBudget;
  readonly collector: ProblemCollector;
  /** By the name token of each use. Undefined unless it was asked for. */
  readonly useConfigs: Map<Token, readonly PluginConfig[]> | undefined;
  /** The options that set-up found after another one on the same line. */
  readonly inlineOptions: Set<Token>;
  /** The plugins met so far that this release can set up only once, whatever the block. */
  readonly alreadySetUp: Set<string>;
}

/** The uses of each stock plugin that the release has. Every other name is reported, or is an extra plugin. */
function groupByPlugin(
  block: ParsedBlock,
  { extraPlugins, lacks, release, collector }: Analysis,
): Map<string, UseTokens[]> {
  const groups = new Map<string, UseTokens[]>();
  for (const use of block.uses) {
    const [name] = use;
    if (extraPlugins.includes(name.text)) continue;
    const spec = PLUGINS.get(name.text);
    const absence = lacks?.(name.text);
    if (spec === undefined) {
      collector.add(isPluginName(name.text) ? name.text : '', unknownPlugin(use, extraPlugins, release));
    } else if (absence !== undefined) {
      collector.add(name.text, omittedPlugin(name, absence));
    } else if (!release.has(spec)) {
      collector.add(name.text, absentPlugin(name, spec, release));
    } else if (groups.get(name.text)?.push(use) === undefined) {
      groups.set(name.text, [use]);
    }
  }
  return groups;
}

function checkOncePerProcess(
  [use]: readonly UseTokens[],
  { alreadySetUp, release, collector }: Analysis,
): void {
  if (use === undefined) return;
  const [name, first] = use;
  // Two uses of health clash only if they name the same address.
  const id = name.text === 'health' && first?.text.includes(':') === true ? first.text : name.text;
  if (alreadySetUp.has(id)) {
    collector.add(name.text, {
      level: 'uncertain',
      code: 'repeated-plugin',
      at: name,
      token: `${name.text} in several blocks`,
      subject: `${name.text} in more than one server block`,
      complaint: `probably stops CoreDNS ${release.version}`,
      fix: 'keep it in one block, or upgrade',
    });
  }
  alreadySetUp.add(id);
}

function setUpPlugins(block: ParsedBlock, analysis: Analysis): readonly PluginConfig[] {
  const groups = groupByPlugin(block, analysis);
  // CoreDNS drops a block without keys once it has checked the names in it.
  if (block.keys.length === 0) return [];
  const setUps = new Map<string, readonly Use[]>();
  const context = new BlockContext(block, analysis.files, isStockPlugin, analysis.configBudget);
  for (const [plugin, uses] of groups) {
    const spec = PLUGINS.get(plugin);
    if (spec === undefined) continue;
    const setUp = analysis.collector.run(setupCheck(plugin, spec, uses, context));
    setUps.set(plugin, setUp);
    for (const use of setUp) {
      for (const name of use.inlineOptions) analysis.inlineOptions.add(name);
      analysis.useConfigs?.set(use.line.head, spec.configure?.([use]) ?? []);
    }
    if (spec.oncePerProcess !== undefined && analysis.release.has(spec.oncePerProcess))
      checkOncePerProcess(uses, analysis);
  }
  return configureBlock(block, setUps, analysis.release);
}

function directiveOf(use: UseTokens, { inlineOptions, useConfigs }: Analysis): Directive {
  const directive = toDirective(use, inlineOptions);
  if (!isStockPlugin(directive.name.text)) return { ...directive, tokens: use };
  const configs = useConfigs?.get(directive.name);
  return configs === undefined ? directive : { ...directive, configs };
}

const tooManyZones = (at: Token): Objection => ({
  level: 'fault',
  code: 'over-limit',
  at,
  token: 'zone limit',
  subject: 'the Corefile',
  complaint: `listens on more than ${MAX_LISTENERS} zones and addresses, or gives its plugins more than ${MAX_WORDS} zones, which is too much to check`,
  fix: 'serve fewer zones',
});

function emptyCorefile(file: string): Problem {
  const message =
    'The Corefile has no server block, so CoreDNS starts with a default that serves no cluster DNS. Add a block such as .:53 with the kubernetes and forward plugins.';
  return {
    kind: 'lint',
    code: 'no-server-block',
    file,
    line: 1,
    span: { file, start: 0, end: 0 },
    plugin: '',
    token: 'no server block',
    message,
  };
}

/** Whether CoreDNS starts with this Corefile in this pod, and what it would serve. */
export function analyseCorefile(request: CorefileRequest, pod: PodView): CorefileAnalysis {
  const placement = placeVersion(request.version);
  const { release } = placement;
  const collector = new ProblemCollector(placement);
  const files = new PodFiles(pod);
  const reportGrammar = (objection: Objection) => collector.add('', objection);

  const budget = new ExpansionBudget();
  const parsed = parse(request.text, request.path, {
    pod,
    files,
    release,
    budget,
    isStockPlugin,
    report: reportGrammar,
  });
  const analysis = {
    extraPlugins: request.extraPlugins,
    lacks: request.lacks,
    release,
    files,
    configBudget: new ExpansionBudget(),
    collector,
    useConfigs: request.configuresEachUse === true ? new Map<Token, readonly PluginConfig[]>() : undefined,
    inlineOptions: new Set<Token>(),
    alreadySetUp: new Set<string>(),
  };
  const servers = parsed.blocks.flatMap((block) => {
    lintLayout(block, release, reportGrammar);
    const plugins = setUpPlugins(block, analysis);
    return block.keys.length === 0
      ? []
      : { block, plugins, directives: block.uses.map((use) => directiveOf(use, analysis)) };
  });
  const listeners = collector.run({
    plugin: '',
    words: servers.reduce((sum, { block }) => sum + block.keys.length + block.uses.length, 0),
    run: (each, sink) => readListeners(servers, each, sink, pod.defaultPort),
  });

  const at = parsed.blocks[0]?.first;
  if (at && !(listeners.complete && analysis.configBudget.hasWords)) reportGrammar(tooManyZones(at));

  const { problems } = collector;
  if (servers.length === 0 && parsed.complete) problems.push(emptyCorefile(request.path));
  return {
    problems: problems.sort((one, other) =>
      one.file === other.file ? one.line - other.line : one.file < other.file ? -1 : 1,
    ),
    blocks: servers.map(({ block, plugins, directives }, at) => ({
      keys: trimmed(listeners.keys[at] ?? []),
      plugins,
      directives,
      unreadImports: block.unreadImports,
    })),
    release,
    unreadParts: parsed.unreadParts,
    hasAllBlocks: parsed.hasAllBlocks && listeners.complete,
    complete: parsed.complete && listeners.complete,
  };
}
