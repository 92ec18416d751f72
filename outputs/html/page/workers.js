// The workers of one run, side by side.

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
  const overview = table(workers, [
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
  const agree = group => group.every(line => String(line.y) === String(group[0].y));
  const draw = group => runChart(report, run, group, agree(group) ? 'the same on all' : undefined);
  const grid = chartGrid(
    'workers',
    curves.filter(group => !agree(group)),
    [...curves.filter(agree), ...others],
    draw,
  );
  return section('workers', 'Workers', card(null, overview), grid);
}
