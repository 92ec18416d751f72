// A zoomable line chart. dygraphs draws the axes and lines; it is given no text from the data.

/**
 * @typedef {Points & {colour: string, width: number, alpha: number, dash?: number[],
 *     dots?: boolean}} Stroke
 * @typedef {{title: string, run: Run|undefined, runName: string, lines: Line[], alerts: Alert[],
 *     focus?: Alert, threshold?: number, subtitle?: string,
 *     format?: (value: number) => string}} ChartSpec
 */

const MOST_LINES = 32;
const MOST_NAMED_LINES = 8;
const NAMED_IN_A_CROWD = 3;

/** @param {Line[]} lines @param {number} index @return {string} */
function colourOf(lines, index) {
  const isLoneEvaluation = lines.length === 1 && isEvaluation(lines[0]);
  if (isInCrowd(lines, index)) return 'idle';
  return `line-${isLoneEvaluation ? 1 : index}`;
}

/** @param {Line[]} lines @param {number} index @return {boolean} */
function isInCrowd(lines, index) {
  return lines.length > MOST_NAMED_LINES && index >= NAMED_IN_A_CROWD;
}

/**
 * What stands after the last restart, and the stretches that restarts have undone.
 * @param {Points} line @return {{kept: Points, undone: Points[]}}
 */
function splitAtRestarts(line) {
  /** @type {Points} */
  const kept = {x: [], y: []};
  /** @type {Points[]} */
  const undone = [];
  line.x.forEach((x, i) => {
    if (x < line.x[i - 1]) {
      const from = kept.x.findIndex(one => one >= x);
      undone.push({x: kept.x.splice(from), y: kept.y.splice(from)});
    }
    kept.x.push(x);
    kept.y.push(line.y[i]);
  });
  return {kept, undone};
}

/**
 * Whether single points hide the course.
 * @param {Line} line @return {boolean}
 */
function isNoisy(line) {
  const range = line.trend && rangeOf(line.trend.y);
  // A mean that takes in an explosion would rise before the explosion does.
  if (!range || range[1] > 100 * Math.abs(median(line.y))) return false;
  const bends = line.y.slice(2).map((y, i) => Math.abs(y - 2 * line.y[i + 1] + line.y[i]));
  return median(bends) > 0.01 * Math.min(range[1] - range[0], Math.abs(median(line.y)));
}

/** @param {Line} line @param {string} colour @param {boolean} smooths @return {Stroke[]} */
function strokesOf(line, colour, smooths) {
  const {kept, undone} = splitAtRestarts(line);
  // A line of one pixel or less darkens wherever it crosses itself.
  const faint = {colour, width: 1.05, alpha: 0.4};
  const past = {...faint, colour: themeColour('dim')};
  /** @type {Stroke[]} */
  const strokes =
    undone.length <= 4
      ? undone.map(points => ({...points, ...past, dash: [3, 3]}))
      : [
          {
            x: undone.flatMap(p => p.x),
            y: undone.flatMap(p => p.y),
            ...past,
            width: 0,
            dots: true,
          },
        ];
  if (smooths && line.trend && isNoisy(line)) {
    return [...strokes, {...kept, ...faint}, {...line.trend, colour, width: 2, alpha: 1}];
  }
  const dots = kept.x.length <= 30;
  return [...strokes, {...kept, colour, width: kept.x.length > 200 ? 1.2 : 1.8, alpha: 1, dots}];
}

/**
 * One row for each x, as dygraphs wants.
 * @param {Stroke[]} strokes @return {(?number)[][]}
 */
function rowsOf(strokes) {
  const rows = new Map();
  strokes.forEach((stroke, column) => {
    let repeat = 0;
    stroke.x.forEach((x, i) => {
      repeat = x === stroke.x[i - 1] ? repeat + 1 : 0;
      const key = `${x} ${repeat}`;
      if (!rows.has(key)) rows.set(key, [x, ...strokes.map(() => null)]);
      const y = stroke.y[i];
      rows.get(key)[column + 1] = Number.isFinite(y) ? clamp(y, -1e300, 1e300) : NaN;
    });
  });
  return [...rows.values()].sort((a, b) => a[0] - b[0]);
}

/** @param {ChartSpec} spec @param {Extent} window @return {number[]} */
function valuesIn(spec, [low, high]) {
  const within = (xs, ys) => {
    const inside = ys.filter((_, i) => xs[i] >= low && xs[i] <= high);
    return inside.length > 1
      ? inside
      : ys.filter((_, i) => (xs[i + 1] ?? xs[i]) >= low && (xs[i - 1] ?? xs[i]) <= high);
  };
  return spec.lines
    .flatMap(({x, y, band}) =>
      band
        ? [...within(x, y), ...within(band.x, band.low), ...within(band.x, band.high)]
        : within(x, y),
    )
    .filter(Number.isFinite);
}

/**
 * Where a linear scale would flatten most of the line.
 * @param {number[]} values
 */
function suitsLogScale(values) {
  const positive = values.filter(value => value > 0);
  const range = rangeOf(positive);
  if (!range || values.length - positive.length > 0.02 * values.length) return false;
  return (
    range[1] > 30 * median(positive) ||
    (range[1] > 1e4 * range[0] && range[1] > 8 * median(positive))
  );
}

/** @param {number[]} values @param {boolean} isLog @return {Extent} */
function valueRangeOf(values, isLog) {
  const scaled = isLog
    ? values.filter(value => value > 0).map(Math.log10)
    : values.map(value => clamp(value, -1e300, 1e300));
  const [low, high] = rangeOf(scaled) ?? [0, 1];
  const span = high - low > 1e-9 * Math.abs(high) ? high - low : Math.abs(high) || 1;
  // There is more room above, for the alerts' labels.
  const range = [low - (high > low ? 0.05 : 0.5) * span, high + (high > low ? 0.12 : 0.5) * span];
  return /** @type {Extent} */ (isLog ? range.map(power => 10 ** clamp(power, -307, 307)) : range);
}

/** @param {ChartSpec} spec @param {string[]} names @param {number} x @return {Content} */
function describePlace(spec, names, x) {
  const nearest = spec.lines.map((line, index) => {
    let best = 0;
    line.x.forEach((one, i) => {
      if (Math.abs(one - x) <= Math.abs(line.x[best] - x)) best = i;
    });
    return {index, x: line.x[best], y: line.y[best]};
  });
  const closest = nearest.reduce((a, b) => (Math.abs(b.x - x) < Math.abs(a.x - x) ? b : a));
  const {axis} = spec.lines[0];
  nearest.splice(MOST_NAMED_LINES);
  return [
    el('b', formatPlace(axis, closest.x)),
    nearest.map(point =>
      el(
        'div',
        swatch(`var(--${colourOf(spec.lines, point.index)})`),
        names[point.index],
        ' ',
        el(
          'b',
          Number.isFinite(point.y) && spec.format ? spec.format(point.y) : formatNumber(point.y, 6),
        ),
        point.x !== closest.x && el('span.dim', ` at ${formatPlace(axis, point.x)}`),
      ),
    ),
  ];
}

/** @param {ChartSpec} spec @param {string[]} names @return {HTMLElement} */
function legendOf(spec, names) {
  const {lines} = spec;
  const nonFinite = lines.reduce((sum, line) => sum + line.non_finite, 0);
  const named = lines.length > 1 ? names.filter((_, i) => !isInCrowd(lines, i)) : [];
  return el(
    'div.legend',
    named.map((name, i) => el('span', swatch(`var(--${colourOf(lines, i)})`, 'stroke'), name)),
    lines.length > MOST_NAMED_LINES &&
      el('span', swatch('var(--idle)', 'stroke'), `${lines.length - named.length} more usual ones`),
    lines.some(line => line.band) && el('span', swatch('var(--band)'), 'baseline'),
    lines.some(line => splitAtRestarts(line).undone.length) &&
      el('span', swatch('var(--dim)', 'dashed'), 'undone by a restart'),
    nonFinite > 0 && el('span', swatch('var(--nan)'), `${formatCount(nonFinite)} NaN or Inf`),
  );
}

/** @param {ChartSpec} whole @return {HTMLElement} */
function chart(whole) {
  const lines = whole.lines.length > MOST_NAMED_LINES ? unusualFirst(whole.lines) : whole.lines;
  const spec = {...whole, lines: lines.slice(0, MOST_LINES)};
  const {axis} = spec.lines[0];
  const key = zoomKey(spec.runName, axis);
  const logKey = ['log', key, spec.title, spec.focus?.id].join();
  const [first, last] = extentOf(spec.run, spec.lines);
  const extent = /** @type {Extent} */ ([
    first - 0.015 * (last - first),
    last + 0.015 * (last - first),
  ]);
  const names = legendNames(spec.lines);
  const surface = el('div.surface');
  const plot = el('div.plot', surface);
  plot.setAttribute('role', 'img');
  plot.setAttribute('aria-label', `Chart of ${spec.title}`);

  /** @type {any} */
  let graph;
  const view = () => {
    const window = zooms.get(key) ?? extent;
    const values = valuesIn(spec, window);
    const isLog = choices.get(logKey) ?? suitsLogScale(values);
    if (Number.isFinite(spec.threshold)) values.push(Number(spec.threshold));
    logButton.setAttribute('aria-pressed', String(isLog));
    return {dateWindow: window, logscale: isLog, valueRange: valueRangeOf(values, isLog)};
  };
  const logButton = titled(
    button('log', () => {
      choices.set(logKey, !graph.getOption('logscale'));
      graph.updateOptions(view());
    }),
    'Logarithmic scale',
  );

  pendingMounts.push(() => {
    graph = newGraph(surface, spec, view());
    plots.add({
      element: plot,
      redraw: () => graph.updateOptions(view()),
      dispose: () => graph.destroy(),
    });
  });
  const placeAt = pixel => {
    const [low, high] = graph.xAxisRange();
    return clamp(graph.toDataXCoord(pixel), low, high);
  };
  zoomByDragging(plot, key, placeAt);
  withTip(plot, event =>
    describePlace(spec, names, placeAt(event.clientX - plot.getBoundingClientRect().left)),
  );
  return el(
    'figure',
    el(
      'figcaption',
      el('span', el('b', spec.title), spec.subtitle && el('span.dim', ' ', spec.subtitle)),
      logButton,
    ),
    plot,
    legendOf(spec, names),
    cutNote(spec.lines.length, whole.lines.length, 'series'),
  );
}

/** @param {HTMLElement} surface @param {ChartSpec} spec @param {object} view @return {any} */
function newGraph(surface, spec, view) {
  const isCrowded = spec.lines.length > MOST_NAMED_LINES;
  const layers = spec.lines.map((line, i) =>
    strokesOf(line, themeColour(colourOf(spec.lines, i)), !isCrowded),
  );
  const strokes = (isCrowded ? layers.reverse() : layers).flat(); // The last is on top.
  const options = stroke => ({
    color: stroke.colour + Math.round(255 * stroke.alpha).toString(16),
    strokeWidth: stroke.width,
    strokePattern: stroke.dash,
    drawPoints: stroke.dots,
    pointSize: stroke.width > 0 ? 2.2 : 1,
  });
  const valueTicker = (low, high, pixels, option) =>
    valueTicks([low, high], pixels, option('logscale')).map(tick => ({
      v: tick.v,
      label: spec.format && tick.v ? spec.format(tick.v) : tick.label,
    }));
  const placeTicker = (low, high, pixels) => placeTicks(spec.lines[0].axis, [low, high], pixels);
  return new window['Dygraph'](surface, rowsOf(strokes), {
    ...view,
    labels: ['x', ...strokes.map((_, i) => `s${i}`)],
    series: Object.fromEntries(strokes.map((stroke, i) => [`s${i}`, options(stroke)])),
    connectSeparatedPoints: true,
    legend: 'never',
    interactionModel: {},
    highlightCircleSize: 0,
    rightGap: 14,
    axisLabelFontSize: 11,
    axisLineColor: themeColour('grid'),
    gridLineColor: themeColour('grid'),
    gridLineWidth: 1,
    axes: {
      x: {ticker: placeTicker, drawGrid: false, logscale: false, axisLabelWidth: 2},
      y: {ticker: valueTicker, axisLabelWidth: 46},
    },
    underlayCallback: (context, area, graph) => drawUnderlay(spec, context, area, graph),
    drawCallback: graph => placeLabels(spec, surface, graph),
  });
}
