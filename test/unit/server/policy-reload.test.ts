import { pino } from 'pino';
import { expect, it, onTestFinished, vi } from 'vitest';
import { settingsIn } from '../../../src/cli/environment.js';
import { PolicyReloader } from '../../../src/server/policy-reload.js';

/** Each policy takes effect when the test calls its entry in `applying`. */
function reloading() {
  const [applying, outcomes] = [[], []];
  const parse = (text) => settingsIn(text, { policy: 'policy.yaml' });
  const source = {
    parse,
    follow: (onText) => (source.offer = onText),
    report: (each) => outcomes.push(each),
  };
  const reloader = new PolicyReloader({ text: '', settings: parse('') }, source, pino({ enabled: false }));
  reloader.start(() => new Promise((resolve) => applying.push(resolve)), new AbortController().signal);
  return { reloader, offer: source.offer, applying, outcomes };
}

it('makes nothing anew for a text that says the same, and still notes that text', () => {
  const { offer, applying, outcomes } = reloading();
  offer('mode: enforce # as before');
  expect([applying, outcomes]).toMatchObject([
    [],
    [{ inForce: { text: 'mode: enforce # as before' }, news: undefined }],
  ]);
});

it('lets the later of two policies win, though the earlier is ready last', async () => {
  const { offer, applying, outcomes } = reloading();
  offer('mode: audit');
  offer('mode: warn');
  for (const finish of applying.toReversed()) await finish();
  await vi.waitFor(() => expect(outcomes).toMatchObject([{ inForce: { text: 'mode: warn' } }]));
});

it.each([['mode: wran'], [{ fault: 'the ConfigMap was deleted.' }]])(
  'refuses %j once, and is current again when the old text is back',
  async (text) => {
    const { reloader, offer, outcomes } = reloading();
    offer(text);
    offer(text);
    await vi.waitFor(() => expect(reloader.isCurrent).toBe(false));
    offer('');
    expect(reloader.isCurrent).toBe(true);
    expect(outcomes.map(({ news }) => news)).toEqual([
      expect.stringContaining('The last good policy stays in force'),
      'Applied the policy, in enforce mode.',
    ]);
  },
);

it('is current when a good text follows a bad one at once', async () => {
  const { reloader, offer } = reloading();
  offer('mode: wran');
  offer('');
  await Promise.resolve();
  expect(reloader.isCurrent).toBe(true);
});

it('says so while it cannot read what a policy names, and applies it once it can', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { reloader, offer, applying, outcomes } = reloading();
  offer('targets: [{ namespace: dns }]');
  await vi.advanceTimersByTimeAsync(15_000);
  expect([reloader.isCurrent, outcomes[0].fault]).toEqual([false, expect.stringContaining('cannot read')]);
  applying[0]();
  await vi.advanceTimersByTimeAsync(0);
  expect(reloader.isCurrent).toBe(true);
});
