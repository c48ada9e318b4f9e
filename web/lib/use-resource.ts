import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isPassing } from './api.js';
import { handIsOff } from './reader.js';

const RETRY_MS = 3000;
/** A sidecar that is slow to answer is asked less often: it has an application's traffic to carry. */
const REST_PER_WORK = 3;
const LONGEST_REST_MS = 10_000;

export interface Resource<Value> {
  /** The last that was loaded. It stays while a new one loads, and through a fault that may pass. */
  value?: Value | undefined;
  error?: Error | undefined;
  /** False while `value` is that of an earlier key. */
  isCurrent: boolean;
  reload(): void;
}

/** Loads for each new `key`, and again after `refreshMs`, for as long as that gives a time. */
export function useResource<Value>(
  key: string,
  load: (signal: AbortSignal) => Promise<Value>,
  refreshMs: (value: Value) => number | false = () => false,
): Resource<Value> {
  const [state, setState] = useState<{ key?: string; value?: Value; error?: Error }>({});
  const [round, setRound] = useState(0);
  const latest = useRef({ load, refreshMs });
  latest.current = { load, refreshMs };
  useLayoutEffect(() => {
    const left = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function refresh(): Promise<void> {
      const started = performance.now();
      const outcome = await latest.current.load(left.signal).then(
        (value) => ({ value }),
        (error: Error) => ({ error }),
      );
      const rest = Math.min(REST_PER_WORK * (performance.now() - started), LONGEST_REST_MS);
      await handIsOff();
      if (left.signal.aborted) return;
      const mayPass = 'error' in outcome && isPassing(outcome.error);
      setState((old) => ({ ...(mayPass && old.key === key && old), key, ...outcome }));
      if (mayPass) timer = setTimeout(refresh, RETRY_MS);
      const wait = 'value' in outcome && latest.current.refreshMs(outcome.value);
      if (wait) timer = setTimeout(refresh, Math.max(wait, rest));
    }
    void refresh();
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [key, round]);
  return { ...state, isCurrent: state.key === key, reload: () => setRound((each) => each + 1) };
}
