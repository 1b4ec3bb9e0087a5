// The action's comment on a pull request. `gh pr comment --edit-last` fails where there is no comment yet,
// and would overwrite that of any other job.
import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { messageOf } from '../src/text/errors.js';

const PAGE_SIZE = 100;
const { GITHUB_API_URL = '', GITHUB_REPOSITORY = '', GITHUB_TOKEN = '' } = process.env;
const comments = z.array(
  z.object({ id: z.number(), body: z.string(), user: z.object({ type: z.string() }) }),
);

async function ask(method: string, path: string, body?: string): Promise<unknown> {
  const response = await fetch(`${GITHUB_API_URL}/repos/${GITHUB_REPOSITORY}/issues/${path}`, {
    method,
    headers: { authorization: `Bearer ${GITHUB_TOKEN}`, 'content-type': 'application/json' },
    body: body === undefined ? null : JSON.stringify({ body }),
  });
  if (response.ok) return response.json();
  throw new Error(`GitHub answered ${response.status}. Give the job the permission pull-requests: write.`);
}

/** A person's comment may quote the marker. */
async function earlierComment(number: string, marker: string, page = 1): Promise<number | undefined> {
  const listed = comments.parse(await ask('GET', `${number}/comments?per_page=${PAGE_SIZE}&page=${page}`));
  const found = listed.find(({ body, user }) => user.type === 'Bot' && body.startsWith(marker));
  return found?.id ?? (listed.length === PAGE_SIZE ? earlierComment(number, marker, page + 1) : undefined);
}

try {
  const [number = '', file = ''] = process.argv.slice(2);
  const report = readFileSync(file, 'utf8');
  const id = await earlierComment(number, report.slice(0, report.indexOf('\n')));
  await (id === undefined
    ? ask('POST', `${number}/comments`, report)
    : ask('PATCH', `comments/${id}`, report));
} catch (error) {
  console.error(`Could not comment: ${messageOf(error)}`);
  process.exitCode = 1;
}
