import { writeFileSync } from 'node:fs';
import { generatedFiles } from './generated-files.js';
import { inProject } from './project-files.js';

for (const [path, text] of Object.entries(await generatedFiles())) {
  writeFileSync(inProject(path), text);
  console.log(path);
}
