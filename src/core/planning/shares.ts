/** Shares `total` as evenly as the wants allow. What does not divide goes to the earlier ones. */
export function evenShares(total: number, wants: readonly number[]): number[] {
  const shares = wants.map(() => 0);
  const smallestFirst = [...wants.entries()].sort(([a, less], [b, more]) => less - more || b - a);
  let left = total;
  const wanting = new Set(wants.keys());
  for (const [index, want] of smallestFirst) {
    if (want > left / wanting.size) break;
    shares[index] = want;
    left -= want;
    wanting.delete(index);
  }
  [...wanting].forEach((index, rank) => {
    shares[index] = Math.floor(left / wanting.size) + Number(rank < left % wanting.size);
  });
  return shares;
}
