// Brings src/catalog/upstream.json up to date, and prints what is left to do by hand.
// Usage: npx tsx scripts/catalog.ts FOLDER, with the clones that .github/workflows/catalog.yaml makes.
import { writeFileSync } from 'node:fs';
import { messageOf } from '../src/text/errors.js';
import { updatedCatalog } from './catalog/update.js';
import { formatted, inProject } from './project-files.js';

try {
  const [, , clones] = process.argv;
  if (clones === undefined) throw new Error('no folder was given');
  const { data, tasks } = updatedCatalog(clones);
  const [path, text] = await formatted('src/catalog/upstream.json', JSON.stringify(data));
  writeFileSync(inProject(path), text);
  for (const task of tasks) console.log(`- [ ] ${task}`);
} catch (error) {
  console.error(`The catalogue is unchanged: ${messageOf(error)}`);
  console.error('Give a folder with the clones that .github/workflows/catalog.yaml makes.');
  process.exitCode = 2;
}
