// The engine thread's own entry point. Between jobs it keeps the cluster's objects, and so their analyses.
import { parentPort } from 'node:worker_threads';
import { ObjectStore } from '../kube/store.js';
import { runJob } from '../policy/engine.js';
import { fromMessage, type JobMessage, type JobReply, type JobResult } from './engine-messages.js';

let held = new ObjectStore();

function resultOf(message: JobMessage): JobResult {
  const { name, input, settings } = fromMessage(message, held);
  held = input.cluster.objects;
  try {
    return { output: runJob(name, input, settings) };
  } catch (error) {
    return { error };
  }
}

parentPort?.on('message', (message: JobMessage) => {
  const reply: JobReply = { ...resultOf(message), heapBytes: process.memoryUsage().heapTotal };
  parentPort?.postMessage(reply);
});
