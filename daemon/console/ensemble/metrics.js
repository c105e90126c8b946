// Rates and quantiles from two readings of /metrics.

/** @typedef {{name: string, labels: string, value: number}[]} Reading */

/**
 * @param {string} text In Prometheus's text format.
 * @returns {Reading}
 */
export function parseMetrics(text) {
  return [...text.matchAll(/^(zabd_\w+)(\{.*\})? (\S+)$/gm)]
    .map(([, name, labels = "", value]) => ({name, labels, value: Number(value)}));
}

/**
 * @param {Reading} reading
 * @param {string} name
 * @param {string} label Such as `kind="read"`.
 */
function select(reading, name, label) {
  return reading.filter((series) => series.name === name && series.labels.includes(label));
}

/**
 * The sum of a metric's series, or of those with `label`.
 * @param {Reading} reading
 * @param {string} name
 */
export function total(reading, name, label = "") {
  return select(reading, name, label).reduce((sum, series) => sum + series.value, 0);
}

/**
 * What each series gained from one reading to the next.
 * @param {Reading} before
 * @param {Reading} now
 * @returns {Reading}
 */
export function increase(before, now) {
  const earlier = new Map(before.map(({name, labels, value}) => [name + labels, value]));
  return now.map(({name, labels, value}) =>
    ({name, labels, value: value - (earlier.get(name + labels) ?? 0)}));
}

/**
 * Interpolates within a bucket, as Prometheus does. Null if nothing was observed.
 * @param {Reading} reading
 * @param {string} histogram
 * @param {number} fraction
 */
export function quantile(reading, histogram, fraction, label = "") {
  /** @type {Map<number, number>} */
  const buckets = new Map();
  for (const {labels, value} of select(reading, `${histogram}_bucket`, label)) {
    const bound = Number(/\ble="([^"]+)"/.exec(labels)?.[1].replace("Inf", "Infinity"));
    buckets.set(bound, (buckets.get(bound) ?? 0) + value);
  }
  const rank = fraction * (buckets.get(Infinity) ?? 0);
  if (rank <= 0) return null;
  let [lower, below] = [0, 0];
  for (const [upper, upTo] of [...buckets].sort(([a], [b]) => a - b)) {
    if (upper === Infinity) break;
    if (upTo >= rank) return lower + (upper - lower) * (rank - below) / (upTo - below);
    [lower, below] = [upper, upTo];
  }
  return lower;
}
