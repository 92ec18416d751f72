// The top of the page: the verdict, the root cause, and the figures that people ask for first.

/**
 * A profile that gives the rules too little has still done its job.
 * @param {PageData} report @return {string}
 */
function outcomeOf(report) {
  const isProfile = report.purpose === 'profile' && report.runs.some(run => run.profile);
  return isProfile && report.verdict === 'not_judged' ? 'profiled' : report.verdict;
}

/** @param {PageData} report @return {string} */
function verdictWord(report) {
  const words =
    report.purpose === 'live'
      ? {passed: 'Healthy so far', failed: 'Failed', not_judged: 'Waiting for data'}
      : {passed: 'Passed', failed: 'Failed', not_judged: 'Not judged', profiled: 'Profile'};
  return words[outcomeOf(report)];
}

/** @param {PageData} report @return {string} */
function verdictSummary(report) {
  const counts = Object.entries(report.severity_counts)
    .filter(([, count]) => count)
    .map(([name, count]) =>
      name === 'warning' ? plural(count, name) : `${formatCount(count)} ${name}`,
    );
  const rules = status => report.rules.filter(rule => rule.status === status).length;
  const alerts = counts.length
    ? `${plural(report.alerts_count, 'alert')} (${counts.join(', ')}).`
    : 'No alerts.';
  return (
    `${alerts} ${plural(rules('passed'), 'rule')} passed` +
    (rules('no_data') ? `, and ${rules('no_data')} could not run.` : '.')
  );
}

/** @param {Family[]} families @return {Content} */
function rootCause(families) {
  const {root, consequences} = families[0];
  const {origin} = root.context;
  const isFailure = [root, ...consequences].some(alert => alert.fails);
  const names = alerts => [...new Set(alerts.map(alert => alert.rule))].join(', ');
  return el(
    `div.cause.${isFailure ? 'failed' : root.severity}`,
    el('h4', isFailure ? 'Root cause' : 'Worth a look'),
    el('p.message', linkTo(`alert-${root.id}`, root.message)),
    facts([
      ['Rule', el('span.heading', alertHeading(root))],
      [
        'Origin',
        origin?.file && [`${origin.file}:${origin.line} `, el('code', origin.source_line)],
      ],
      ['Led to', names(consequences)],
      [
        'Besides',
        names(
          byRunAndRule(families)
            .slice(1)
            .map(([family]) => family.root),
        ),
      ],
      ['Resume', root.context.checkpoint && resumeAdvice(root.context.checkpoint)],
    ]),
  );
}

/** @param {string} name @param {string} value @param {string=} detail @return {HTMLElement} */
function tile(name, value, detail) {
  return el('div.tile', el('span.dim', name), el('b', value), el('span.dim', detail));
}

/** @param {Run} run @return {HTMLElement[]} */
function runTiles(run) {
  const tiles = [];
  const loss = mainLoss(run);
  const evaluated = run.lines.filter(line => isEvaluation(line) && line !== loss);
  const hasWorkers = run.lines.some(line => line.group === 'loss' && line.worker !== loss?.worker);
  const finals = [
    loss,
    evaluated.find(line => isIn(line, 'losses')),
    [...evaluated, ...run.lines].find(line => isIn(line, 'metrics') && !isIn(line, 'losses')),
  ];
  for (const line of finals) {
    if (line)
      tiles.push(
        tile(
          displayName({...line, worker: hasWorkers ? line.worker : null}),
          formatNumber(lastValue(line)),
          `from ${formatNumber(line.y[0])}`,
        ),
      );
  }
  const pace = run.lines.find(line => line.group === 'pace');
  const step = run.profile?.mean_step;
  const busy = (run.profile?.lanes ?? [])
    .map(lane => lane.whole.busy_us / lane.whole.time_us)
    .filter(Number.isFinite);
  if (step?.time_us) {
    tiles.push(
      tile(
        'Mean step',
        formatMicroseconds(step.time_us),
        `of ${plural(run.profile?.step_count ?? 0, 'profiled step')}`,
      ),
    );
    for (const part of partsOf(step)
      .sort((a, b) => b.us - a.us)
      .slice(0, 3)) {
      tiles.push(tile(part.name, formatShare(part.us / step.time_us), formatMicroseconds(part.us)));
    }
  } else if (busy.length) {
    tiles.push(
      tile('Devices busy', formatShare(median(busy)), `median of ${plural(busy.length, 'device')}`),
    );
  } else if (pace) {
    tiles.push(tile('Time per step', formatMicroseconds(1e6 * median(pace.y)), 'median'));
  }
  const gpus = run.usage.filter(row =>
    run.lines.some(line => line.name === row.name && isIn(line, 'gpu_utilization')),
  );
  if (gpus.length) tiles.push(tile('GPU utilization', `${Math.round(gpus[0].p50)}%`, 'median'));
  return tiles;
}

/** @param {PageData} report @param {Family[]} families @return {HTMLElement} */
function verdictSection(report, families) {
  const tiles = report.runs_count === 1 && report.runs.length ? runTiles(report.runs[0]) : [];
  const element = el(
    `div.card.verdict.${outcomeOf(report)}`,
    el('div.outcome', el('h1', verdictWord(report)), el('p', verdictSummary(report))),
    report.not_judged.length > 0 &&
      el(
        'ul',
        report.not_judged.map(why => el('li', why)),
      ),
    families.length > 0 && rootCause(families),
    tiles.length > 0 && el('div.tiles', tiles.slice(0, 6)),
  );
  element.id = 'verdict';
  return element;
}
