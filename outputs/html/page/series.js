// What series are called, and which belong on one chart.

/** @param {Series} a @param {Series} b @return {boolean} */
function isSameSeries(a, b) {
  return (
    a.name === b.name &&
    a.worker === b.worker &&
    a.device === b.device &&
    a.mode === b.mode &&
    a.label === b.label
  );
}

/** @param {Series} series @return {string} */
function displayName(series) {
  const isInName = series.mode && modeWords().test(series.name);
  const extras = [
    series.label,
    !isInName && series.mode !== 'global' && series.mode,
    series.worker && workerName(series.worker),
    series.device && deviceName(series.device),
  ].filter(Boolean);
  return extras.length ? `${series.name} (${extras.join(', ')})` : series.name;
}

/** @param {string} worker @return {string} */
function workerName(worker) {
  return /^\d+$/.test(worker) ? `rank ${worker}` : worker;
}

/** @param {string} device @return {string} */
function deviceName(device) {
  return /^\d+$/.test(device) ? `GPU ${device}` : device;
}

/** @return {RegExp} */
function modeWords() {
  return /(?<![a-z])(train(ing)?|val(id(ation)?)?|eval(uation)?|test)(?![a-z])[/_. -]?/i;
}

/**
 * A booster's mode is always "global", and only its names tell.
 * @param {Series} series @return {boolean}
 */
function isEvaluation(series) {
  return (
    series.mode === 'eval' || (series.mode === 'global' && /^(val|eval|test)/i.test(series.name))
  );
}

/**
 * "train/loss" and "val_loss" both measure "loss".
 * @param {Series} series @return {string}
 */
function measureOf(series) {
  return series.name.replace(modeWords(), '').replace(/[/_. -]+$/, '') || series.name;
}

/**
 * The lines of each chart.
 * @param {Line[]} lines @return {Line[][]}
 */
function byMeasure(lines) {
  return groupBy(lines, line => [line.axis, line.shown, measureOf(line).toLowerCase()].join()).map(
    group =>
      group.sort(
        (a, b) =>
          Number(isEvaluation(a)) - Number(isEvaluation(b)) ||
          naturalOrder(a.worker, b.worker) ||
          naturalOrder(a.device, b.device),
      ),
  );
}

/**
 * Names that hold only what tells the lines apart.
 * @param {Series[]} lines @return {string[]}
 */
function legendNames(lines) {
  const varies = key => lines.some(l => l[key] !== lines[0][key]);
  /** @type {(keyof Series)[]} */
  const keys = [varies('name') ? 'name' : 'mode', 'label', 'worker', 'device'];
  const shown = keys.filter(varies);
  return lines.map(line => {
    const named = {
      ...line,
      worker: workerName(line.worker ?? ''),
      device: deviceName(line.device ?? ''),
    };
    return (
      shown
        .map(key => named[key])
        .filter(Boolean)
        .join(' · ') || line.name
    );
  });
}

/** @param {Run} run @param {Series} series @return {Line|undefined} */
function lineOf(run, series) {
  return run.lines.find(line => !line.rule && line.group !== 'pace' && isSameSeries(line, series));
}

/** @param {Line} line @param {...string} collections @return {boolean} */
function isIn(line, ...collections) {
  return !line.rule && line.group !== 'pace' && collections.some(c => line.collections.includes(c));
}

/**
 * The training loss.
 * @param {Run} run @return {Line|undefined}
 */
function mainLoss(run) {
  const rank = line => 2 * Number(isEvaluation(line)) + Number(!isIn(line, 'total_loss'));
  return run.lines
    .filter(line => line.group === 'loss')
    .sort((a, b) => rank(a) - rank(b) || b.count - a.count || naturalOrder(a.worker, b.worker))[0];
}

/**
 * Those with a NaN, and then those whose mean or peak is furthest from the others'.
 * @param {Line[]} lines @return {Line[]}
 */
function unusualFirst(lines) {
  const distances = [line => Number(line.mean), line => rangeOf(line.y)?.[1] ?? NaN].map(
    figureOf => {
      const figures = lines.map(figureOf);
      const usual = median(figures);
      return figures.map(figure => Math.abs(figure - usual) || 0);
    },
  );
  return lines
    .map((line, i) => ({line, distance: Math.max(distances[0][i], distances[1][i])}))
    .sort((a, b) => b.line.non_finite - a.line.non_finite || b.distance - a.distance)
    .map(({line}) => line);
}

/** @param {Line} line @return {number} */
function lastValue(line) {
  return line.y[line.y.length - 1];
}

/**
 * The stretch that the lines are drawn over: the whole run's, so that charts line up, unless they would be lost in it, as a series that counts epochs would.
 * @param {Run|undefined} run @param {Line[]} lines @return {Extent}
 */
function extentOf(run, lines) {
  const extent = some => rangeOf(some.flatMap(line => rangeOf(line.x) ?? [])) ?? [0, 1];
  const own = extent(lines);
  const whole = extent([...lines, ...(run?.lines ?? []).filter(l => l.axis === lines[0].axis)]);
  const [low, high] = 4 * (own[1] - own[0]) > whole[1] - whole[0] ? whole : own;
  return high > low ? [low, high] : [low - 1, high + 1];
}
