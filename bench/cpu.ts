import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';

/** `node` is the contender's own process. Each is NaN where there is no Linux /proc. */
export type CpuSeconds = Record<'node' | 'postgres' | 'broker', number>;

const PROGRAMS = { node: [basename(process.execPath)], postgres: ['postgres'], broker: ['java', 'beam.smp'] };
/** USER_HZ, the unit of /proc. */
const TICKS_A_SECOND = 100;

interface Process {
  pid: number;
  parent: number;
  ticks: number;
}

export function mapCpu(seconds: (part: keyof CpuSeconds) => number): CpuSeconds {
  return { node: seconds('node'), postgres: seconds('postgres'), broker: seconds('broker') };
}

/** Empty for a process that has just ended. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function readProcess(pid: number): Process {
  const stat = readProc(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // User and system time: its own, and that of children that have ended.
  const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
  return { pid, parent: Number(fields[1]), ticks };
}

/** What the programs that this process runs have used so far, with their threads and children. */
export function cpuSoFar(): CpuSeconds {
  if (process.platform !== 'linux') return mapCpu(() => Number.NaN);
  const all = readdirSync('/proc').map(Number).filter(Number.isInteger).map(readProcess);
  const childrenOf = (pid: number): Process[] => all.filter(({ parent }) => parent === pid);
  const total = (processes: Process[]): number =>
    processes.reduce((sum, { pid, ticks }) => sum + ticks + total(childrenOf(pid)), 0);
  const programOf = ({ pid }: Process): string => basename(readProc(pid, 'cmdline').split('\0')[0] ?? '');
  // RabbitMQ's start script stays, as the parent of its virtual machine.
  const started = childrenOf(process.pid).flatMap((child) =>
    programOf(child) === 'sh' ? childrenOf(child.pid) : child,
  );
  return mapCpu((part) => total(started.filter((child) => PROGRAMS[part].includes(programOf(child)))) / TICKS_A_SECOND);
}

/** What the work gave, with the time and the CPU that it took. */
export async function timed<Value>(
  work: () => Promise<Value>,
): Promise<{ value: Value; seconds: number; cpuSeconds: CpuSeconds }> {
  const [cpuAtStart, start] = [cpuSoFar(), performance.now()];
  const value = await work();
  const [seconds, cpuAtEnd] = [(performance.now() - start) / 1000, cpuSoFar()];
  return { value, seconds, cpuSeconds: mapCpu((part) => cpuAtEnd[part] - cpuAtStart[part]) };
}
