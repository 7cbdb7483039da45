/** The index of a discrete distribution's quantile. `shares` need not sum to 1. */
export function quantile(shares, level) {
  let rest = level * shares.reduce((sum, share) => sum + share, 0);
  return shares.findIndex((share) => (rest -= share) <= 0);
}
