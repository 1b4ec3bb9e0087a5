// Sends the requests of one sequence, with the referee looking on.
import { randomUUID } from 'node:crypto';
import { type Call, pathOf, undoCall, writeCall } from './client.js';
import type { Edit, ReplicaIndex, Sequence, Step } from './generate.js';
import { agreeOn, type Kind, KINDS, partOf } from './pool.js';
import { type Attempt, Referee, Violation } from './referee.js';
import { otherThan, type Rig } from './rig.js';
import { Rollouts } from './rollouts.js';

export interface Played {
  /** Each step, and under it each request with its reply. */
  readonly log: readonly string[];
  /** One entry for each step, fault and reply, for counting. */
  readonly events: readonly string[];
  readonly violation: Violation | undefined;
}

export async function play(rig: Rig, sequence: Sequence): Promise<Played> {
  await rig.reset(sequence.start);
  return new Player(rig).play(sequence);
}

class Player {
  readonly #rig: Rig;
  readonly #referee: Referee;
  readonly #log: string[] = [];
  readonly #events: string[] = [];
  #rollouts: Rollouts | undefined;
  #via: ReplicaIndex = 0;
  #hadFault = false;
  readonly #stopRetrying: (() => Promise<void>)[] = [];

  constructor(rig: Rig) {
    this.#rig = rig;
    this.#referee = new Referee(rig);
  }

  async play({ start, steps }: Sequence): Promise<Played> {
    let violation;
    this.#log.push(`start ${JSON.stringify(start)}`);
    // Rollouts cost three more writes for each change, and matter only to an undo and to a guard that cannot read the cluster.
    if (steps.some((step) => step.do === 'rollout undo' || step.do === 'fault'))
      this.#rollouts = new Rollouts(this.#rig);
    await this.#rollouts?.sync();
    try {
      for (const step of steps) {
        this.#log.push(JSON.stringify(step));
        this.#events.push(step.do === 'fault' ? `fault: ${step.fault}` : `step: ${step.do}`);
        this.#via = step.via;
        await this.#take(step);
      }
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      violation = error;
    }
    await Promise.all(this.#stopRetrying.map((stop) => stop()));
    await this.#rollouts?.clear();
    if (this.#hadFault) await this.#rig.recover();
    return { log: this.#log, events: this.#events, violation };
  }

  async #take(step: Step): Promise<void> {
    if ('edits' in step) return this.#edit(step.do, step.edits);
    if ('edit' in step) return this.#writeInVain(step.edit, step.do === 'keep retrying');
    switch (step.do) {
      case 'delete':
        return this.#delete(step.kinds);
      case 'restore':
        return this.#restore(step.kinds);
      case 'revert':
        return this.#revert();
      case 'rollout undo':
        return this.#undo();
      case 'restart':
        return this.#rig.restart(step.via);
      case 'fault':
        this.#hadFault = true;
        this.#rig.api.fault = step.fault;
        return;
      case 'heal':
        this.#rig.api.fault = undefined;
    }
  }

  async #edit(how: Step['do'], edits: readonly Edit[]): Promise<void> {
    const verb = how === 'break glass' ? how : 'write';
    const attempts = edits.map(({ kind, set }): Attempt => ({
      verb,
      kind,
      setup: { ...this.#rig.setup, ...set },
    }));
    if (how === 'apply at once') return this.#send(...attempts);
    // kubectl deletes every object of the file before it creates the first.
    if (how === 'force replace') await this.#delete(edits.map(({ kind }) => kind));
    for (const attempt of attempts) await this.#send(attempt);
  }

  async #writeInVain({ kind, set }: Edit, retries: boolean): Promise<void> {
    const rig = this.#rig;
    const call = () =>
      writeCall(kind, { ...rig.setup, ...set }, { exists: rig.stored.has(kind), isVetoed: true });
    const { result } = await rig.send(call(), this.#via);
    if (result === 'admitted') throw new Error('The second webhook was not called.');
    if (retries) this.#stopRetrying.push(rig.keepRetrying(call, this.#via));
  }

  async #delete(kinds: readonly Kind[]): Promise<void> {
    for (const kind of kinds.filter((each) => this.#rig.stored.has(each)))
      await this.#send({ verb: 'delete', kind, setup: this.#rig.setup });
  }

  /** With several objects astray one order may be fatal on the way, but some order has to be open. */
  async #restore(kinds: readonly Kind[]): Promise<void> {
    const astray = () => kinds.filter((kind) => !this.#referee.isRestored(kind));
    while (astray().length > 0) {
      const before = astray();
      for (const kind of before) {
        if (!this.#referee.isRestored(kind))
          await this.#send({ verb: 'write', kind, setup: this.#referee.lastWorking });
      }
      if (astray().length === before.length)
        throw new Violation('blocked repair', 'No order of writes leads back to the last working state.');
    }
  }

  /** Applies the manifests of the working state before this one, as after a `git revert`. */
  async #revert(): Promise<void> {
    const setup = this.#referee.earlierWorking;
    if (setup === undefined) return;
    for (const kind of KINDS.filter((each) => !agreeOn(each, setup, this.#rig.setup)))
      await this.#send({ verb: 'write', kind, setup });
  }

  async #undo(): Promise<void> {
    const setup = this.#rollouts?.previous;
    if (setup !== undefined) await this.#send({ verb: 'undo', kind: 'Deployment', setup });
  }

  /** Sends these at the same moment. */
  async #send(...attempts: Attempt[]): Promise<void> {
    const created = attempts.filter(({ kind }) => !this.#rig.stored.has(kind));
    const due = this.#referee.dueTo(attempts, !this.#hadFault);
    const replies = await Promise.all(
      attempts.map(async (attempt) => ({ attempt, reply: await this.#request(attempt) })),
    );
    for (const { attempt, reply } of replies) this.#referee.checkReply(attempt, reply, due, !this.#hadFault);
    for (const { attempt, reply } of replies)
      if (created.includes(attempt)) this.#referee.checkCreation(attempt, reply, !this.#hadFault);
    if (replies.some(({ reply }) => reply.result === 'admitted')) this.#referee.checkState();
    await this.#rollouts?.sync();
  }

  async #request(attempt: Attempt) {
    const { verb, kind, setup } = attempt;
    const rig = this.#rig;
    const via = this.#via;
    this.#via = otherThan(via);
    const reply = await rig.send(this.#callFor(attempt), via);
    const { result, message, warnings } = reply;
    const form = verb === 'delete' ? '' : ` ${JSON.stringify(partOf(kind, setup))}`;
    this.#log.push(`  ${verb} ${kind}${form} via ${via}: ${result}`);
    this.#log.push(...[message, ...warnings].filter(Boolean).map((line) => `      ${line}`));
    this.#events.push(`request: ${result}`);
    if (result === 'admitted') {
      rig.setup = { ...rig.setup, ...partOf(kind, setup) };
      if (verb === 'delete') rig.stored.delete(kind);
      else rig.stored.set(kind, reply.object);
    }
    return reply;
  }

  #callFor({ verb, kind, setup }: Attempt): Call {
    if (verb === 'delete') return { method: 'DELETE', path: pathOf(kind) };
    if (verb === 'undo') return undoCall(setup, this.#rollouts?.annotations);
    const breakGlass = verb === 'break glass' ? `drill ${randomUUID()}` : undefined;
    return writeCall(kind, setup, { exists: this.#rig.stored.has(kind), breakGlass });
  }
}
