// A short run of what `npm run test:sequences` does at length.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { controlPlanePrograms } from '../../scripts/lab/control-plane.js';
import { GUARD_BUNDLE } from '../../scripts/lab/guard.js';
import { send } from '../../scripts/lab/http.js';
import { reviewOf } from '../../scripts/lab/review.js';
import { editOf, sequencesOf } from '../../scripts/sequences/generate.js';
import { play } from '../../scripts/sequences/play.js';
import { KUBERNETES, manifestOf, OFF_SERIES, STOCK } from '../../scripts/sequences/pool.js';
import { Rig } from '../../scripts/sequences/rig.js';
import { concurrentPairs, playAll } from '../../scripts/sequences/run.js';
import { describeWith } from '../support/lab-programs.js';

// Its first sequences hold a restart, a fault and a write that is never stored.
const SEED = 143;
const PAIRS = 8;

const describeCluster = await describeWith(...controlPlanePrograms(KUBERNETES));

describeCluster('two replicas of the guard', () => {
  let rig: Rig;
  beforeAll(async () => {
    rig = await Rig.start(GUARD_BUNDLE);
  });
  afterAll(() => rig?.stop());

  it('never admit both halves of a fatal pair that arrive at the same moment', async () => {
    const { failures, counts } = await playAll(rig, concurrentPairs(PAIRS));

    expect(failures.map(({ text }) => text).join('\n\n')).toBe('');
    expect(counts.get('request: admitted')).toBe(PAIRS);
    expect(counts.get('request: denied')).toBe(PAIRS);
  });

  async function expectPlayed(start, ...steps) {
    const { violation, log, events } = await play(rig, { start, steps });
    expect(violation, log.join('\n')).toBeUndefined();
    return { log: log.join('\n'), results: events.filter((event) => event.startsWith('request')) };
  }

  const eventsOf = async (reason) =>
    (await rig.plane.mustRequest(`/api/v1/events?fieldSelector=reason=${reason}`)).items.map(
      ({ message }) => message,
    );

  it('admit an undo while another writer retries an edit that is never stored', async () => {
    const { results } = await expectPlayed(
      STOCK,
      { via: 0, do: 'apply', edits: [editOf({ image: '1.12.4' })] },
      { via: 0, do: 'keep retrying', edit: editOf({ edit: 'hosts' }) },
      { via: 1, do: 'rollout undo' },
    );
    expect(results).toEqual(['request: admitted', 'request: admitted']);
  });

  it('fail no write for reviews that are posted straight to them, where the API server cannot be proved', async () => {
    await rig.reset(STOCK);
    const ca = readFileSync(rig.plane.caFile, 'utf8');
    const forge = (via, edit) => {
      const [object, old] = [edit, 'none'].map((each) => manifestOf('ConfigMap', { ...STOCK, edit: each }));
      const body = reviewOf(object, old, { userInfo: { username: 'alice' } });
      return send(`${rig.replicas[via].url}/validate`, { method: 'POST', body, ca });
    };
    await forge(0, 'typo');
    await forge(0, 'hosts');
    const timer = setInterval(() => void forge(0, 'hosts').catch(() => undefined), 200);
    onTestFinished(() => clearInterval(timer));

    const { results } = await expectPlayed(STOCK, {
      via: 1,
      do: 'apply',
      edits: [editOf({ image: '1.12.4' })],
    });
    expect(results).toEqual(['request: admitted']);
    expect(await eventsOf('Denied')).toContainEqual(expect.stringMatching(/^Write reported as by alice: /));
  });

  it('let a forced replace bring back DNS on a refused version, and otherwise say that it is down', async () => {
    const replace = (set) => ({ via: 0, do: 'force replace', edits: [editOf(set)] });
    const { log } = await expectPlayed(STOCK, replace({ image: OFF_SERIES }), replace({ labels: 'new' }));
    expect(log).toMatch(/admitted\n.*DNS is down without it.*\n.*\[version-match\]/);
    expect(log).toMatch(/denied\n.*\[dns-service\].*DNS is down.*coredns-guard restore/);
    expect(await eventsOf('ForcedReplace')).toEqual([expect.stringContaining('[version-match]')]);
    expect((await expectPlayed(STOCK, replace({ edit: 'typo' }))).log).toMatch(
      /denied\n.*coredns-guard restore/,
    );
  });

  it(`keep a cluster working and block no repair, in the sequences of seed ${SEED}`, async () => {
    const { failures, counts } = await playAll(rig, sequencesOf(SEED, 14));

    expect(failures.map(({ text }) => text).join('\n\n')).toBe('');
    for (const event of [
      'step: force replace',
      'step: restart',
      'step: heal',
      'step: never stored',
      'request: denied',
    ])
      expect(counts.get(event), event).toBeGreaterThan(0);
  });
});
