// Numbers as people read them, and the ticks of axes.

/** @param {number} value @param {number} low @param {number} high @return {number} */
function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * Of the finite values.
 * @param {number[]} values @return {?Extent}
 */
function rangeOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : null;
}

/** @param {number[]} values @return {number} */
function median(values) {
  const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @template T @param {T[]} items @param {(item: T) => string} keyOf @return {T[][]} */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.has(key) ? groups.get(key).push(item) : groups.set(key, [item]);
  }
  return [...groups.values()];
}

/**
 * "rank_9" before "rank_10".
 * @param {?string} a @param {?string} b @return {number}
 */
function naturalOrder(a, b) {
  return (a ?? '').localeCompare(b ?? '', 'en', {numeric: true});
}

/** @param {number} count @return {string} */
function formatCount(count) {
  return Math.round(count).toLocaleString('en');
}

/** @param {number} count @param {string} noun @return {string} */
function plural(count, noun) {
  const ending = noun.endsWith('ss') ? 'es' : noun.endsWith('s') ? '' : 's';
  return `${formatCount(count)} ${noun}${count === 1 ? '' : ending}`;
}

/** @param {number|string|null|undefined} number @param {number=} digits @return {string} */
function formatNumber(number, digits = 4) {
  if (number === null || number === undefined) return '';
  const value = Number(number);
  if (!Number.isFinite(value)) return String(value).replace('Infinity', 'Inf');
  const size = Math.abs(value);
  if (size >= 1e6 || (size > 0 && size < 1e-3)) {
    return value.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e');
  }
  return size >= 10 ** digits ? formatCount(value) : String(Number(value.toPrecision(digits)));
}

/** @param {number} share @return {string} */
function formatShare(share) {
  if (!Number.isFinite(share)) return '';
  const percent = Math.abs(100 * share);
  if (percent > 0 && percent < 0.1) return '0.0%';
  return `${
    percent >= 1e4
      ? formatNumber(100 * share, 2)
      : (100 * share).toFixed(percent > 0 && percent < 10 ? 1 : 0)
  }%`;
}

/** @param {?number} share @return {string} */
function formatChange(share) {
  if (share === null || !Number.isFinite(share)) return '';
  return (share < 0 ? '−' : '+') + formatShare(Math.abs(share));
}

/** @param {?number} us @return {string} */
function formatMicroseconds(us) {
  if (us === null || !Number.isFinite(us)) return '';
  const size = Math.abs(us);
  const [unit, name] = size >= 1e6 ? [1e6, 's'] : size >= 1e3 ? [1e3, 'ms'] : [1, 'µs'];
  return `${formatNumber(us / unit, 3)} ${name}`;
}

/** @param {number} bytes @return {string} */
function formatBytes(bytes) {
  if (!Number.isFinite(bytes)) return '';
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 4);
  return `${formatNumber(bytes / 1024 ** power, 3)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/**
 * In the reader's time zone.
 * @param {number} seconds @return {string}
 */
function formatTime(seconds) {
  return isUnixTime(seconds)
    ? new Date(1000 * seconds).toLocaleString('sv')
    : `${formatNumber(seconds, 6)} s`;
}

/**
 * Some logs count from their own start.
 * @param {number} seconds @return {boolean}
 */
function isUnixTime(seconds) {
  return seconds > 1e8 && seconds < 1e11;
}

/** @param {Axis} axis @param {number} x @return {string} */
function formatPlace(axis, x) {
  if (axis === 'time') return formatTime(x);
  return `${axis === 'step' ? 'step' : 'point'} ${formatCount(x)}`;
}

/** @param {Extent} range @param {number} unit @param {number=} shift @return {number[]} */
function multiplesIn([low, high], unit, shift = 0) {
  const first = Math.ceil((low + shift) / unit);
  const count = clamp(Math.floor((high + shift) / unit) - first + 1 || 0, 0, 50);
  return Array.from({length: count}, (_, i) => (first + i) * unit - shift);
}

/**
 * The first of 1, 2, 5, 10 and so on that reaches `least`.
 * @param {number} least
 */
function roundUnit(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
}

/** @typedef {{v: number, label: string}} Tick */

/** @param {Axis} axis @param {Extent} range @param {number} pixels @return {Tick[]} */
function placeTicks(axis, range, pixels) {
  const least = (range[1] - range[0]) / Math.max(2, pixels / 62);
  if (axis === 'time' && isUnixTime(range[0])) {
    const day = 86400;
    const unit =
      [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200].find(
        one => one >= 1.2 * least,
      ) ?? day * Math.ceil((1.2 * least) / day);
    const [from, to] = unit >= day ? [5, 10] : [11, unit >= 60 ? 16 : 19];
    const zone = -60 * new Date(1000 * range[0]).getTimezoneOffset();
    return multiplesIn(range, unit, zone).map(v => ({v, label: formatTime(v).slice(from, to)}));
  }
  const unit = Math.max(1, roundUnit(least));
  const labelOf = v => {
    if (v >= 1e6 && unit >= 1e4) return `${formatNumber(v / 1e6, 6)}M`;
    return v && unit >= 1e3 && range[1] >= 1e4 ? `${formatCount(v / 1e3)}k` : formatCount(v);
  };
  return multiplesIn(range, unit).map(v => ({v, label: labelOf(v)}));
}

/** @param {Extent} range @param {number} pixels @param {boolean} isLog @return {Tick[]} */
function valueTicks(range, pixels, isLog) {
  const most = Math.max(2, pixels / 28);
  const decades = /** @type {Extent} */ (range.map(Math.log10));
  const span = decades[1] - decades[0];
  if (isLog && span > 1) {
    const factors = span < 2 ? [1, 2, 5] : span < 3 ? [1, 3] : [1];
    return multiplesIn([decades[0] - 1, decades[1]], Math.max(1, roundUnit(span / most)))
      .flatMap(power => factors.map(factor => Number(`${factor}e${power}`)))
      .filter(v => v >= range[0] && v <= range[1])
      .map(v => ({v, label: v >= 1e4 ? v.toExponential().replace('+', '') : formatNumber(v)}));
  }
  const unit = roundUnit((range[1] - range[0]) / most);
  return multiplesIn(range, unit).map(v => ({v, label: formatNumber(v, 6)}));
}
