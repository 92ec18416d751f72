// How busy and how full the machines were.

/** @param {PageData} report @param {Run} run @return {Content} */
function systemSection(report, run) {
  const order = [
    'gpu_utilization',
    'gpu_memory_used',
    'gpu_memory_percent',
    'gpu_memory_allocated',
    'cpu_utilization',
    'host_memory_percent',
    'io_wait',
  ];
  const rank = (/** @type {Line[]} */ [line]) =>
    order.findIndex(collection => isIn(line, collection));
  const groups = byMeasure(
    run.lines.filter(line => line.group === 'system' || line.group === 'reading'),
  );
  if (!groups.length && !run.usage.length) return null;
  const first = groups.filter(lines => rank(lines) >= 0).sort((a, b) => rank(a) - rank(b));
  const grid = chartGrid(
    'system',
    first,
    groups.filter(lines => rank(lines) < 0),
    lines => runChart(report, run, lines),
  );

  /** @type {(key: string) => [string, (row: any) => Content, string]} */
  const figure = key => [key, row => formatNumber(row[key]), 'number'];
  const draw = rows =>
    table(rows, [
      ['Reading', row => (row.label ? `${row.name} (${row.label})` : row.name), 'name'],
      ['Node', row => row.worker, 'whole'],
      ['GPU', row => row.device, 'whole'],
      ...['min', 'p50', 'p95', 'p99', 'max'].map(figure),
    ]);
  // A row for a node's GPUs together comes before those of each.
  const summary = groupBy(run.usage, row => JSON.stringify([row.worker, row.name, row.label]))
    .map(rows => rows[0])
    .slice(0, 12);
  const usage =
    run.usage.length > 0 &&
    card(
      null,
      draw(summary),
      summary.length < run.usage.length &&
        fold('usage', 'Every node and GPU', () => [
          draw(run.usage),
          cutNote(run.usage.length, run.usage_count, 'row'),
        ]),
    );
  return section('system', 'System', grid, usage);
}
