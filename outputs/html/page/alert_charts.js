// Which lines an alert is drawn on.

const MOST_OFFENDERS_DRAWN = 6;

/**
 * The alert's own last values as a line. They are exact, so they also fill in a thinned one.
 * @param {Alert} alert @param {Line=} traced @return {Line|undefined}
 */
function withHistory(alert, traced) {
  const history = alert.context.history.filter(point => point.value !== null);
  const has = key => history.every(p => p[key] !== null);
  const axis = has('step') ? 'step' : has('time') ? 'time' : 'position';
  const x = history.map((point, i) => point[axis] ?? i);
  const y = history.map(point => Number(point.value));
  if (!history.length) return traced;
  if (!traced) {
    const non_finite = y.filter(one => !Number.isFinite(one)).length;
    return {
      ...alert.series[0],
      shown: alert.context.shown,
      axis,
      x,
      y,
      non_finite,
      count: x.length,
    };
  }
  const isWhole = traced.count === traced.x.length && traced.x[0] <= x[0];
  if (
    isWhole ||
    axis === 'position' ||
    axis !== traced.axis ||
    splitAtRestarts(traced).undone.length
  ) {
    return traced;
  }
  const before = traced.x.filter(one => one < x[0]).length;
  const after = traced.x.filter(one => one <= x[x.length - 1]).length;
  return {
    ...traced,
    x: [...traced.x.slice(0, before), ...x, ...traced.x.slice(after)],
    y: [...traced.y.slice(0, before), ...y, ...traced.y.slice(after)],
  };
}

/**
 * What the rule showed of the first offender, on each worker and device that offends.
 * @param {Run|undefined} run @param {Alert} alert @return {Line[]}
 */
function shownLines(run, alert) {
  const isShown = line =>
    line.shown === alert.context.shown && (line.rule ?? alert.rule) === alert.rule;
  const lines = offendersOf(alert)
    .filter(series => series.name === alert.series[0].name)
    .map((series, i) => {
      const traced = run?.lines
        .filter(line => isShown(line) && isSameSeries(line, series))
        .sort((a, b) => b.count - a.count)[0];
      return i === 0 ? withHistory(alert, traced) : traced;
    });
  return alikeTheFirst(lines);
}

/** @param {Alert} alert @return {Series[]} */
function offendersOf(alert) {
  return alert.series.slice(0, MOST_OFFENDERS_DRAWN);
}

/**
 * Those that can share a scale with the first.
 * @param {(Line|undefined)[]} some @return {Line[]}
 */
function alikeTheFirst(some) {
  const lines = some.filter(line => line !== undefined);
  const kindOf = line => [line.axis, line.shown, line.collections?.[0]].join();
  return lines.filter(
    line =>
      line.axis === lines[0].axis &&
      (line.name === lines[0].name || kindOf(line) === kindOf(lines[0])),
  );
}

/**
 * What the rule showed, and beside it the offenders as they were logged, or else the loss.
 * @param {PageData} report @param {Alert} alert
 * @return {{charts: HTMLElement[], line: Line|undefined}}
 */
function alertCharts(report, alert) {
  const run = report.runs.find(one => one.name === alert.run);
  const {shown, threshold} = alert.context;
  const draw = (lines, subtitle, level) => {
    const others = new Set(lines.map(line => line.name)).size - 1;
    const title =
      lines.length === 1
        ? displayName(lines[0])
        : lines[0].name + (others ? ` and ${others} more` : '');
    return chart({
      run,
      runName: alert.run,
      alerts: [alert],
      focus: alert,
      lines,
      title,
      subtitle,
      threshold: level,
    });
  };
  let first = shownLines(run, alert);
  if (alert.context.origin && first[0]?.x.length === 1) first = []; // Its stack says more.
  let logged = offendersOf(alert)
    .map(series => run && lineOf(run, series))
    .filter(line => line !== undefined);
  const pace =
    first[0] && run?.lines.find(line => line.group === 'pace' && isSameCourse(line, first[0]));
  if (pace) {
    const spec = {
      run,
      runName: alert.run,
      alerts: [alert],
      focus: alert,
      lines: [pace],
      ...paceLook(),
    };
    return {
      charts: [chart({...spec, threshold: threshold && Number(threshold.value)})],
      line: pace,
    };
  }
  let subtitle = shown === 'value' ? '' : shown;
  // A rule that shows a series as it is would otherwise draw it twice.
  if (
    first.length &&
    logged.length &&
    (logged[0].shown === shown || isSameCourse(logged[0], first[0]))
  ) {
    first = first.map((line, i) => {
      const own = logged.find(one => isSameSeries(one, line)) ?? line;
      return (i === 0 && withHistory(alert, own)) || own;
    });
    subtitle = statisticOf(logged[0]);
    logged = logged.filter(one => !first.some(line => isSameSeries(one, line)));
  }
  const charts = first.length ? [draw(first, subtitle, threshold && Number(threshold.value))] : [];
  const loss = run && mainLoss(run);
  if (logged.length) {
    charts.push(draw(alikeTheFirst(logged), statisticOf(logged[0])));
  } else if (
    loss &&
    loss.axis === first[0]?.axis &&
    !first.some(line => isSameSeries(line, loss))
  ) {
    charts.push(draw([loss], 'meanwhile'));
  }
  return {charts, line: first[0] ?? logged[0]};
}

/** @param {Line} a @param {Line} b @return {boolean} */
function isSameCourse(a, b) {
  const values = new Map(a.x.map((x, i) => [x, a.y[i]]));
  const shared = b.x.map((x, i) => [values.get(x), b.y[i]]).filter(([one]) => Number.isFinite(one));
  const differing = shared.filter(
    ([one, other]) => !(Math.abs(Number(one) - Number(other)) <= 1e-5 * Math.abs(Number(one))),
  );
  return shared.length > 1 && differing.length === 0;
}

/** @param {Line} line @return {string} */
function statisticOf(line) {
  return line.shown === 'value' ? '' : line.shown === 'l2' ? 'L2 norm' : line.shown;
}
