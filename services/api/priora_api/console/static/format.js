// Numbers and times as text.

const NONE = "–";

export const SCORES = { auc: "AUC", accuracy: "Accuracy", log_loss: "Log loss" };

/** Only exactly 0 and 1 read as 0% and 100%. */
export function percent(share) {
  if (share == null) return NONE;
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${(100 * share).toFixed(1)}%`;
}

/** A patient's probability never reads as certain, though floating point can round it to 1. */
export const risk = (share) => percent(Math.min(Math.max(share, 1e-9), 1 - 1e-9));

export const points = (share) => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}`;
export const decimal = (value, digits = 3) => value?.toFixed(digits).replace("-", "−") ?? NONE;
export const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 12 });
export const rangeText = (ends) => ends.map((end) => Number(end.toPrecision(5))).join(" to "); // no commas, as in a field
export const plain = (value) => (typeof value === "number" ? `${Number(value.toPrecision(12))}` : value);
export const unitName = (unit) => (unit === "a" ? "years" : unit);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const humanise = (name) => name[0].toUpperCase() + name.slice(1).replaceAll(/[_.]/g, " ");

const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const dateTime = (time) => DATE_TIME.format(new Date(time));

export const byShare = (shares) => Object.entries(shares).sort(([, a], [, b]) => b - a);
export const matches = (name, filter) => name.toLowerCase().includes(filter.trim().toLowerCase());
