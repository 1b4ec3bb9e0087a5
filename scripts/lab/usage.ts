// What a running process holds, as Linux reports it.
import { readdirSync, readFileSync } from 'node:fs';

export interface Usage {
  readonly residentMib: number;
  readonly peakMib: number;
  readonly descriptors: number;
  /** Of all its threads, since it started. */
  readonly cpuMs: number;
}

export function usageOf(pid: number | undefined): Usage {
  const folder = `/proc/${String(pid)}`;
  const status = readFileSync(`${folder}/status`, 'utf8');
  const mib = (field: string) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  // utime and stime, in hundredths of a second. The program's name before them may hold spaces.
  const ticks = readFileSync(`${folder}/stat`, 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ')
    .slice(11, 13);
  return {
    cpuMs: ticks.reduce((sum, each) => sum + Number(each) * 10, 0),
    residentMib: mib('VmRSS'),
    peakMib: mib('VmHWM'),
    descriptors: readdirSync(`${folder}/fd`).length,
  };
}
