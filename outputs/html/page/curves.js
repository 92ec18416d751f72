// Losses, metrics and the other scalars, against the baseline's band where there is one.

const MOST_OPEN_CHARTS = 9;

/** @param {string} subtitle */
function paceLook(subtitle = 'by the log’s clock') {
  return {title: 'time per step', subtitle, format: seconds => formatMicroseconds(1e6 * seconds)};
}

/**
 * @param {PageData} report @param {Run} run @param {Line[]} lines @param {string=} subtitle
 * @return {HTMLElement}
 */
function runChart(report, run, lines, subtitle) {
  const causes = report.alerts.filter(
    alert =>
      alert.run === run.name && alert.severity !== 'info' && !alert.caused_by && !alert.compares,
  );
  const alerts = groupBy(causes, alert => alert.rule).map(([first]) => first);
  const common = {run, runName: run.name, lines, alerts};
  if (lines[0].group === 'pace') return chart({...common, ...paceLook(subtitle)});
  const title = lines.some(line => line.name !== lines[0].name)
    ? measureOf(lines[0])
    : lines[0].name;
  return chart({...common, title, subtitle: subtitle ?? statisticOf(lines[0])});
}

/**
 * The first few charts, and the rest in a fold.
 * @param {string} key @param {Line[][]} first @param {Line[][]} rest
 * @param {(lines: Line[]) => HTMLElement} draw @return {Content}
 */
function chartGrid(key, first, rest, draw) {
  const groups = [...first, ...rest];
  const open =
    groups.length <= 4 ? groups.length : Math.min(MOST_OPEN_CHARTS, first.length || rest.length);
  const grid = some =>
    el(
      'div.grid',
      some.map(lines => card(null, draw(lines))),
    );
  if (!groups.length) return null;
  return [
    grid(groups.slice(0, open)),
    groups.length > open &&
      fold(key, plural(groups.length - open, 'more chart'), () => grid(groups.slice(open))),
  ];
}

/** @param {Line[]} lines @return {number} */
function interestOf(lines) {
  if (lines[0].group === 'pace') return 7.5;
  const order = [
    'total_loss',
    'accuracy',
    'rewards',
    'grad_norm',
    'learning_rate',
    'step_time',
    'throughput',
  ];
  const index = order.findIndex(collection => isIn(lines[0], collection));
  return index >= 0 ? index : isIn(lines[0], 'losses', 'metrics') ? 7 : 8;
}

/** @param {PageData} report @param {Run} run @return {Content} */
function curveSection(report, run) {
  const chartsOf = (...groups) =>
    byMeasure(run.lines.filter(line => groups.includes(line.group))).sort(
      (a, b) => interestOf(a) - interestOf(b),
    );
  // The other workers are side by side in their own section.
  const draw = lines => {
    const own = lines.filter(line => line.worker === lines[0].worker);
    return runChart(
      report,
      run,
      own,
      own.length < lines.length ? workerName(lines[0].worker ?? '') : undefined,
    );
  };
  const grid = chartGrid('curves', chartsOf('loss', 'curve', 'pace'), chartsOf('other'), draw);
  return grid && section('curves', 'Curves', grid);
}

/**
 * The change and its interval, around a line for no change.
 * @param {any} row @param {number} reach
 */
function intervalPlot(row, reach) {
  if (!Number.isFinite(row.change)) return null;
  const at = change => 50 + 48 * clamp(change / reach, -1, 1);
  const [low, high] = [at(Number(row.low ?? row.change)), at(Number(row.high ?? row.change))];
  return el(
    row.offends ? 'div.interval.offends' : 'div.interval',
    styled(el('span.reach'), {left: `${low}%`, width: `${high - low}%`}),
    styled(el('span.point'), {left: `${at(row.change)}%`}),
  );
}

/** @param {PageData} report @return {Content} */
function baselineSection(report) {
  /** @type {any[]} */
  const rows = report.comparisons;
  if (!rows.length) return null;
  const reach = clamp(
    rangeOf(rows.flatMap(row => [row.change, row.low, row.high].map(Math.abs)))?.[1] ?? 0,
    0.05,
    1,
  );
  const format = (row, value) =>
    row.figure === 'pace' ? formatMicroseconds(1e6 * value) : formatNumber(value);
  const steps = row =>
    row.first_step === null
      ? ''
      : row.first_step === row.last_step
        ? ` at step ${formatCount(row.last_step)}`
        : ` of steps ${formatCount(row.first_step)} to ${formatCount(row.last_step)}`;
  const draw = some =>
    table(some, [
      ['Run', row => report.runs_count > 1 && row.run],
      [
        'Series',
        row => [
          row.figure === 'pace' ? 'time per step' : displayName(row),
          el('div.dim', row.figure, steps(row)),
        ],
        'name',
      ],
      ['Change', row => el(row.offends ? 'b.bad' : 'span', formatChange(row.change)), 'number'],
      [
        'Interval',
        row => Number.isFinite(row.low) && `${formatChange(row.low)} to ${formatChange(row.high)}`,
        'number',
      ],
      ['', row => intervalPlot(row, reach), 'graphic'],
      ['This run', row => format(row, row.value), 'number'],
      ['Baseline', row => format(row, row.baseline), 'number'],
      ['Rule', row => el(row.offends ? 'code.bad' : 'code', row.rule), 'whole'],
    ]);
  const [first, rest] = [rows.slice(0, 12), rows.slice(12)];
  return section(
    'baseline',
    'Baseline',
    card(
      `Against ${plural(report.baseline_runs, 'known-good run')}`,
      draw(first),
      rest.length > 0 &&
        fold('comparisons', plural(rest.length, 'more comparison'), () => draw(rest)),
      cutNote(rows.length, report.comparisons_count, 'comparison'),
    ),
  );
}
