/** A sum below a cent keeps two digits, so that it never reads as free. */
export function dollars(cost: number): string {
  if (cost > 0 && cost < 0.01) return `$${cost.toFixed(Math.min(10, 1 - Math.floor(Math.log10(cost))))}`;
  return `$${cost.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;
}
