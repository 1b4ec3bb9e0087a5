// What a running process holds, as Linux reports it.
import { readdirSync, readFileSync } from 'node:fs';

export interface Usage {
  readonly residentMib: number;
  readonly peakMib: number;
  readonly descriptors: number;
}

export function usageOf(pid: number | undefined): Usage {
  const folder = `/proc/${String(pid)}`;
  const status = readFileSync(`${folder}/status`, 'utf8');
  const mib = (field: string) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  return {
    residentMib: mib('VmRSS'),
    peakMib: mib('VmHWM'),
    descriptors: readdirSync(`${folder}/fd`).length,
  };
}
