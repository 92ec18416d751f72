// The workers of one run, side by side.

const MOST_LISTED_WORKERS = 12;

/** @param {PageData} report @param {Run} run @return {Content} */
function workerSection(report, run) {
  const isShared = lines => new Set(lines.map(line => line.worker)).size > 1;
  const shared = (...groups) =>
    groupBy(
      run.lines.filter(line => groups.includes(line.group)),
      line =>
        JSON.stringify([line.group === 'pace' || line.name, line.mode, line.label, line.axis]),
    )
      .filter(isShared)
      .map(lines => lines.sort((a, b) => naturalOrder(a.worker, b.worker)))
      .sort((a, b) => interestOf(a) - interestOf(b));
  const [curves, others] = [shared('loss', 'curve', 'pace'), shared('other')];
  if (!curves.length && !others.length) return null;

  const lines = [...curves, ...others].flat();
  const workers = [...new Set(lines.map(line => line.worker))].sort(naturalOrder);
  const lastSteps = workers.map(
    worker =>
      rangeOf(
        lines
          .filter(line => line.worker === worker && line.axis === 'step')
          .map(line => line.x[line.x.length - 1]),
      )?.[1],
  );
  const furthest = Math.max(...lastSteps.map(step => step ?? -Infinity));
  const alertsOf = worker =>
    [
      ...new Set(
        report.alerts
          .filter(alert => alert.run === run.name && alert.series.some(s => s.worker === worker))
          .map(alert => alert.rule),
      ),
    ].join(', ');
  /** @type {(group: Line[]) => [string, (worker: ?string) => Content, string]} */
  const column = group => {
    const isPace = group[0].group === 'pace';
    const isRate = isPace || isIn(group[0], 'step_time', 'data_time', 'throughput');
    const valueOf = line => (isRate ? Number(line.mean) : lastValue(line));
    const usual = median(group.map(valueOf));
    return [
      `${isRate ? 'Mean' : 'Last'} ${isPace ? 'time per step' : displayName({...group[0], worker: null})}`,
      worker => {
        const line = group.find(one => one.worker === worker);
        if (!line) return null;
        const change = valueOf(line) / usual - 1;
        return [
          isPace ? formatMicroseconds(1e6 * valueOf(line)) : formatNumber(valueOf(line)),
          isRate &&
            Math.abs(change) >= 0.05 &&
            titled(el('span.dim', ` ${formatChange(change)}`), 'Against the median worker'),
        ];
      },
      'number',
    ];
  };
  const overview = some =>
    table(some, [
      ['Worker', worker => workerName(worker ?? 'none named'), 'whole'],
      [
        'Last step',
        worker => {
          const step = lastSteps[workers.indexOf(worker)];
          return step !== undefined && el(step < furthest ? 'b.bad' : 'span', formatCount(step));
        },
        'number',
      ],
      ...curves
        .filter(group => !isIn(group[0], 'learning_rate'))
        .slice(0, 5)
        .map(column),
      ['Alerts', worker => alertsOf(worker) && el('code.bad', alertsOf(worker))],
    ]);
  const timed =
    curves.find(([line]) => line.group === 'pace' || isIn(line, 'step_time', 'throughput')) ??
    curves[0] ??
    others[0];
  const notable = new Set([
    ...workers.filter(alertsOf),
    ...workers.filter((_, i) => Number(lastSteps[i]) < furthest),
    ...unusualFirst(timed).map(line => line.worker),
  ]);
  const summary =
    workers.length <= MOST_LISTED_WORKERS
      ? card(null, overview(workers))
      : card(
          'Those that stand out most',
          overview([...notable].slice(0, MOST_LISTED_WORKERS / 2)),
          fold('all workers', `All ${formatCount(workers.length)} workers`, () =>
            overview(workers),
          ),
        );
  const agree = group => group.every(line => String(line.y) === String(group[0].y));
  const draw = group => runChart(report, run, group, agree(group) ? 'the same on all' : undefined);
  const grid = chartGrid(
    'workers',
    curves.filter(group => !agree(group)),
    [...curves.filter(agree), ...others],
    draw,
  );
  return section('workers', 'Workers', summary, grid);
}
