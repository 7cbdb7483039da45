/** The index of the share at which their running total reaches this part of the whole. */
export function quantile(shares, level) {
  let rest = level * shares.reduce((sum, share) => sum + share, 0);
  return shares.findIndex((share) => (rest -= share) <= 0);
}
