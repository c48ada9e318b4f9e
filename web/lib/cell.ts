import { useLayoutEffect, useState } from 'preact/hooks';

/** A value of the whole page, which components can follow. */
export class Cell<Value> extends EventTarget {
  constructor(public value: Value) {
    super();
  }

  set(value: Value): void {
    this.value = value;
    this.dispatchEvent(new Event('change'));
  }
}

export function useCell<Value>(cell: Cell<Value>): Value {
  const [value, setValue] = useState(cell.value);
  useLayoutEffect(() => {
    const follow = (): void => setValue(cell.value);
    follow();
    cell.addEventListener('change', follow);
    return () => cell.removeEventListener('change', follow);
  }, [cell]);
  return value;
}
