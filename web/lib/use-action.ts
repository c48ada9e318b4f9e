import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/base/values.js';

export interface Action {
  isBusy: boolean;
  error: string | undefined;
  /** Does nothing while earlier work is under way. */
  run(work: (signal: AbortSignal) => Promise<unknown>): void;
  cancel(): void;
}

/** Work that a press starts. Its signal aborts, and its failure is dropped, once its component has gone. */
export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  const underWay = useRef<AbortController | undefined>(undefined);
  useLayoutEffect(() => () => underWay.current?.abort(), []);
  function end(error?: string): void {
    underWay.current = undefined;
    setState({ isBusy: false, error });
  }
  return {
    isBusy: state.isBusy,
    error: state.error,
    run(work) {
      if (underWay.current) return;
      const { signal } = (underWay.current = new AbortController());
      setState({ isBusy: true });
      work(signal).then(
        () => signal.aborted || end(),
        (error: unknown) => signal.aborted || end(messageOf(error)),
      );
    },
    cancel() {
      underWay.current?.abort();
      end();
    },
  };
}
