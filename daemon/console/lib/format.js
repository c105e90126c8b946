// Numbers and times, for people.

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});
const timeOfDay = new Intl.DateTimeFormat(undefined, {timeStyle: "medium", hourCycle: "h23"});
const dateAndTime = new Intl.DateTimeFormat(undefined,
  {dateStyle: "medium", timeStyle: "medium", hourCycle: "h23"});

/** @param {number} amount */
export const count = (amount) => whole.format(amount);
/** @param {number} amount */
export const rate = (amount) => `${short.format(amount)}/s`;
/** @param {number} time In milliseconds since 1970. */
export const clock = (time) => timeOfDay.format(time);
/** @param {number} time In milliseconds since 1970. */
export const moment = (time) => dateAndTime.format(time);

/**
 * @param {number} amount
 * @param {string} noun
 */
function plural(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {number} amount */
export function size(amount) {
  if (amount < 1024) return plural(amount, "byte");
  const power = Math.min(Math.floor(Math.log2(amount) / 10), 4);
  return `${(amount / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 1) return `${short.format(seconds)} s`;
  if (seconds >= 1e-3) return `${short.format(seconds * 1e3)} ms`;
  return `${short.format(seconds * 1e6)} µs`;
}
