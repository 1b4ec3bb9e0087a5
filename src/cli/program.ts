import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addCheck } from './check/flags.js';
import { addCompletion } from './completion/command.js';
import { addDiff } from './diff/flags.js';
import { addExplain } from './explain/flags.js';
import { addImages } from './images/flags.js';
import { addMigrate } from './migrate/flags.js';
import { addPlan } from './plan/flags.js';
import { addResolve } from './resolve/flags.js';
import { addRestore } from './restore/flags.js';
import { addServe } from './serve/flags.js';
import { addStatus } from './status/flags.js';
import { addTry } from './try/flags.js';

/** In the order of the help. */
const COMMANDS = [
  addServe,
  addCheck,
  addExplain,
  addDiff,
  addResolve,
  addImages,
  addPlan,
  addMigrate,
  addTry,
  addStatus,
  addRestore,
  addCompletion,
];

export function buildProgram(): Command {
  const program = new Command('coredns-guard')
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride();
  for (const add of COMMANDS) add(program);
  return program;
}
