// How the webhook's time grows with the Corefile. Unlike with `check`, no start-up hides the growth.
import { startGuard } from '../scripts/lab/guard.js';
import { send } from '../scripts/lab/http.js';
import { corednsConfigMap, corefile } from '../scripts/lab/objects.js';
import { reviewOf } from '../scripts/lab/review.js';
import { elapsedMs, type Figure, inTurns, median, printTable } from './measure.js';
import { KUBERNETES } from './reviews.js';

export const SIZES = [1, 10];
// Ten times this nearly fills a ConfigMap.
const ZONES = 2500;
const ROUNDS = 9;

export function corefileOfSize(size: number, upstream = '192.0.2.1'): string {
  const zones = Array.from(
    { length: ZONES * size },
    (_, at) => `zone${at}.test {\n  forward . ${upstream}\n}\n`,
  );
  return corefile() + zones.join('');
}

export async function measureLargeCorefile(): Promise<Figure> {
  const guard = await startGuard({ kubernetesVersion: KUBERNETES });
  const tasks = SIZES.map((size) => {
    const body = reviewOf(
      corednsConfigMap(corefileOfSize(size, '192.0.2.2')),
      corednsConfigMap(corefileOfSize(size)),
    );
    return () =>
      elapsedMs(async () => {
        const { text } = await send(`${guard.url}/validate`, { method: 'POST', ca: guard.ca, body });
        if (!text.includes('"allowed":true')) throw new Error(`a large Corefile was not admitted: ${text}`);
      });
  });
  const times = (await inTurns(ROUNDS, tasks).finally(() => guard.stop())).map(median);
  printTable(`A change to a large Corefile (median of ${ROUNDS})`, [
    ['', 'bytes', 'ms'],
    ...SIZES.map((size, at) => [
      `${ZONES * size} server blocks`,
      corefileOfSize(size).length,
      times[at] ?? NaN,
    ]),
  ]);
  const [small = NaN, large = NaN] = times;
  return { name: 'serve, ten times the Corefile: time', value: large / small, target: { atMost: 12 } };
}
