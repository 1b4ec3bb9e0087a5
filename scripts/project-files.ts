import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';

export const inProject = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** The path, and the text as Prettier would leave it there. */
export async function formatted(path: string, text: string): Promise<[string, string]> {
  const filepath = inProject(path);
  return [path, await format(text, { ...(await resolveConfig(filepath)), filepath })];
}
