// The hash that the reload plugin logs for the configuration that it runs (plugin/reload/reload.go).
import { createHash } from 'node:crypto';
import { ExpansionBudget } from './limits.js';
import { PLUGINS } from './plugins/index.js';
import { PodFiles } from './pod-files.js';
import type { PodView } from './pod-view.js';
import type { Release } from './release.js';
import { parse, type ParsedBlock } from './syntax/parser.js';

/** As Go's encoding/json writes it, which escapes what is special in HTML. */
const goJson = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Caddy's ServerBlock. Only a token that was imported names its file (caddyfile/parse.go, doSingleImport). */
function serverBlock({ keys, uses }: ParsedBlock, path: string) {
  const names = [...new Set(uses.map(([name]) => name.text))].sort();
  const tokensOf = (name: string) =>
    uses
      .filter(([first]) => first.text === name)
      .flat()
      .map(({ file, line, text }) => ({ File: file === path ? '' : file, Line: line, Text: text }));
  return {
    Keys: keys.map(({ text }) => text),
    Tokens: Object.fromEntries(names.map((name) => [name, tokensOf(name)])),
  };
}

const hashOf = (algorithm: string, text: string): string => createHash(algorithm).update(text).digest('hex');

/**
 * What any release would log: MD5 of the text up to 1.6.0, MD5 of the parsed blocks up to 1.9.0, and then their
 * SHA-512. Empty if the Corefile does not parse, and undefined if a variable or a file of it cannot be seen.
 */
export function reloadHashes(
  { text, path, release }: { readonly text: string; readonly path: string; readonly release: Release },
  pod: PodView,
): string[] | undefined {
  const levels = new Set<string>();
  const { blocks, complete } = parse(text, path, {
    pod,
    release,
    files: new PodFiles(pod),
    budget: new ExpansionBudget(),
    isStockPlugin: (name) => PLUGINS.has(name),
    report: ({ level }) => levels.add(level),
  });
  if (levels.has('fault') || levels.has('missing-import')) return [];
  const hasUnknown = blocks.some(({ keys, uses }) => [keys, ...uses].flat().some(({ unknown }) => unknown));
  if (!complete || hasUnknown) return undefined;
  const served = blocks.filter(({ keys }) => keys.length > 0).map((block) => serverBlock(block, path));
  const json = goJson(served.length === 0 ? null : served);
  return [hashOf('sha512', json), hashOf('md5', json), hashOf('md5', text)];
}
