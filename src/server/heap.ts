import { setFlagsFromString } from 'node:v8';

/**
 * V8 sizes its heap for the machine, not for a small server: under load it grows the young generation to
 * 32 MiB or more, and lets the old one quadruple between collections. These two flags are read each time
 * that it decides, so they still work after start-up, where a size limit would not.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=20');
}
