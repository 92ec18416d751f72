// Each alert on its chart, under the alert that caused it.

const SEVERITIES = ['info', 'warning', 'critical'];
const MOST_OPEN_ALERTS = 6;

/**
 * The gravest first, then those that still last, then those that fired first.
 * @param {Alert[]} alerts @return {Family[]}
 */
function familiesOf(alerts) {
  const byId = new Map(alerts.map(alert => [alert.id, alert]));
  const rootOf = alert => {
    let root = alert;
    for (let links = 0; byId.has(root.caused_by); ++links) {
      if (links > alerts.length) return alert; // Two loggers' alerts can name each other.
      root = byId.get(root.caused_by) ?? root;
    }
    return root;
  };
  const gravity = family =>
    Math.max(
      ...family.map(
        alert =>
          6 * alert.fails + 2 * SEVERITIES.indexOf(alert.severity) + Number(!alert.resolved_by),
      ),
    );
  return groupBy(alerts, alert => rootOf(alert).id)
    .sort((a, b) => gravity(b) - gravity(a))
    .map(family => {
      const root = rootOf(family[0]);
      return {root, consequences: family.filter(alert => alert !== root)};
    });
}

/** @param {?number} step @param {?number} time @return {string} */
function moment(step, time) {
  return step !== null ? formatPlace('step', step) : time !== null ? formatTime(time) : '';
}

/** @param {Alert} alert @return {string} */
function courseOf(alert) {
  if (!alert.series.length) return '';
  const since = moment(alert.since_step, alert.since_time);
  if (alert.compares) return since && `Compared with the baseline from ${since} to the end`;
  const end = moment(alert.resolved_step, alert.resolved_time);
  const lastGood = alert.context.last_good_step;
  let ending = end ? `recovered at ${end}` : 'recovered';
  if (alert.resolved_by === 'restart') ending = `the job restarted${end && ` from ${end}`}`;
  return [
    since && `began at ${since}`,
    lastGood !== null && `last good step ${formatCount(lastGood)}`,
    alert.resolved_by ? ending : 'has not recovered',
  ]
    .filter(Boolean)
    .join('; ')
    .replace(/^./, first => first.toUpperCase());
}

/** @param {Alert} alert @return {Content} */
function alertHeading(alert) {
  const when = moment(alert.step, alert.time);
  return [
    el(`span.badge.${alert.severity}`, alert.severity),
    alert.waiver && el('span.badge.waived', 'waived'),
    el('code.rule', alert.rule),
    el('span.dim', when && `at ${when}`, alert.run !== '.' && [' in run ', el('bdi', alert.run)]),
  ];
}

/** @param {any} origin @return {Content} */
function originOf(origin) {
  const operation = [origin.op_type, origin.op_name, origin.device && `on ${origin.device}`];
  const frames = origin.stack
    .slice(-8)
    .map(
      frame =>
        `${frame.path}:${frame.line} in ${frame.function}` +
        (frame.source_line ? `\n    ${frame.source_line}` : ''),
    );
  return [operation.filter(Boolean).join(' '), frames.length > 0 && el('pre', frames.join('\n'))];
}

/** @param {Alert} alert @return {HTMLElement} */
function alertFacts(alert) {
  const {context} = alert;
  const named = offendersOf(alert);
  const more = alert.series_count - named.length;
  const readings = [context.loss, context.learning_rate, context.grad_norm].filter(Boolean);
  return facts([
    ['Origin', context.origin && originOf(context.origin)],
    [
      'Where',
      named.map(series => (context.origin ? series.name : displayName(series))).join(', ') +
        (more > 0 ? ` and ${formatCount(more)} more` : ''),
    ],
    ['When', courseOf(alert)],
    ['Context', readings.map(one => `${one.name} = ${formatNumber(one.value)}`).join(', ')],
    ['Also in', alert.also_in.join(', ')],
    ['Resume', context.checkpoint && resumeAdvice(context.checkpoint)],
    ['Waived', alert.waiver && `${alert.waiver.reason} (until ${alert.waiver.expires})`],
    ['Try', alert.advice],
  ]);
}

/** @param {{path: string, step: number}} checkpoint @return {Content} */
function resumeAdvice(checkpoint) {
  return [
    el('code', checkpoint.path),
    ` (step ${formatCount(checkpoint.step)}) is the newest checkpoint from before it began`,
  ];
}

/** @param {[string, Content][]} entries @return {HTMLElement} */
function facts(entries) {
  return el(
    'dl',
    entries.map(([name, content]) => content && [el('dt', name), el('dd', content)]),
  );
}

/** @param {Alert} alert @param {Line=} line @return {Content} */
function zoomButton(alert, line) {
  const {since, fired, ended} = placesOf(alert, line?.axis ?? 'position');
  if (!line || since === null || fired === null || line.x.length < 3) return null;
  const [first, last] = rangeOf(line.x) ?? [since, fired];
  const to = Math.max(fired, ended ?? fired);
  const margin = Math.max((to - since) / 2, (20 * (last - first)) / line.count);
  if (to - since + 2 * margin > last - first) return null;
  const range = [Math.max(first, since - margin), Math.min(Math.max(last, to), to + margin)];
  return button('Zoom to it', () =>
    zoomTo(zoomKey(alert.run, line.axis), /** @type {Extent} */ (range)),
  );
}

/** @param {PageData} report @param {Alert} alert @return {Content} */
function alertBody(report, alert) {
  const {charts, line} = alertCharts(report, alert);
  return [
    el('header', el('p.message', alert.message), zoomButton(alert, line)),
    charts.length > 0 && el('div.charts', charts),
    alertFacts(alert),
  ];
}

/** @param {PageData} report @param {Alert} alert @return {HTMLElement} */
function foldedAlert(report, alert) {
  const summary = [el('span.heading', alertHeading(alert)), el('span.brief', alert.message)];
  return fold(`alert ${alert.id}`, summary, () => alertBody(report, alert));
}

/** @param {PageData} report @param {Family} family @param {boolean} isOpen @return {Content} */
function familyBody(report, {root, consequences}, isOpen) {
  return [
    isOpen
      ? [el('h3.heading', alertHeading(root)), alertBody(report, root)]
      : foldedAlert(report, root),
    consequences.length > 0 &&
      el(
        'div.consequences',
        el('h4', 'It led to'),
        consequences.map(one => foldedAlert(report, one)),
      ),
  ];
}

/** @param {Family[]} families @return {Family[][]} */
function byRunAndRule(families) {
  return groupBy(families, ({root}) => JSON.stringify([root.run, root.rule]));
}

/** @param {PageData} report @param {Family[]} families @return {Content} */
function alertSection(report, families) {
  if (!families.length) return null;
  const cards = byRunAndRule(families).map(([first, ...repeats], index) => {
    const element = el(
      `article.card.alert.${first.root.severity}`,
      familyBody(report, first, index < MOST_OPEN_ALERTS),
      repeats.length > 0 &&
        el(
          'div.consequences',
          fold(`repeats ${first.root.id}`, `It fired ${plural(repeats.length, 'more time')}`, () =>
            repeats.map(family => familyBody(report, family, false)),
          ),
        ),
    );
    element.id = `alert-${first.root.id}`;
    return element;
  });
  return section(
    'alerts',
    'Alerts',
    cards,
    cutNote(report.alerts.length, report.alerts_count, 'alert'),
  );
}
