import { readFileSync } from 'node:fs';

/** The CPU time of this thread in milliseconds, as Linux counts it. Other programs' work and other threads' are not in it. */
export function threadCpuMs() {
  // This brings the kernel's count up to date.
  process.cpuUsage();
  return Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1')) / 1e6;
}
