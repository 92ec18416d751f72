// What a booster's report holds: feature importances, hyperparameters and the confusion matrix.

/** @param {any[]} importances @return {Content} */
function importanceCard(importances) {
  if (!importances.length) return null;
  const sorted = [...importances].sort(
    (a, b) => Number(b.measure === 'total_gain') - Number(a.measure === 'total_gain'),
  );
  const {control, body} = picker(
    'importance',
    sorted.map(one => one.measure.replace('_', ' ')),
    index => {
      /** @type {{features: {name: string, value: number}[], features_count: number}} */
      const {features, features_count: count} = sorted[index];
      return [
        table(features, [
          ['Feature', feature => feature.name, 'whole'],
          [
            '',
            feature =>
              bar(
                Math.abs(feature.value / features[0].value),
                `var(--line-${Number(feature.value < 0)})`,
              ),
            'graphic',
          ],
          ['Last value', feature => formatNumber(feature.value), 'number'],
        ]),
        cutNote(features.length, count, 'feature'),
      ];
    },
  );
  return card(null, el('header', el('h3', 'Feature importance'), control), body);
}

/** @param {any} confusion @return {Content} */
function confusionCard(confusion) {
  if (!confusion) return null;
  /** @type {{number: number, labelled: number, predicted: number, taken_for: number[]}[]} */
  const classes = confusion.classes;
  const cell = (row, column) => {
    const {labelled, taken_for: counts} = classes[row];
    const colour = row === column ? 'var(--line-0)' : 'var(--critical)';
    const strength = 60 * Math.sqrt(counts[column] / labelled || 0);
    return styled(el(counts[column] ? 'td.count' : 'td.count.dim', formatCount(counts[column])), {
      background: `color-mix(in srgb, ${colour} ${strength}%, transparent)`,
    });
  };
  const matrix = el(
    'table.matrix',
    el(
      'tr',
      el('th.dim', 'true ↓ predicted →'),
      classes.map(one => el('th', String(one.number))),
      el('th', 'Recall'),
    ),
    classes.map((one, row) =>
      el(
        'tr',
        el('th', String(one.number)),
        classes.map((_, column) => cell(row, column)),
        el('td', formatShare(one.taken_for[row] / one.labelled)),
      ),
    ),
    el(
      'tr',
      el('th', 'Precision'),
      classes.map((one, i) => el('td', formatShare(one.taken_for[i] / one.predicted))),
    ),
  );
  const {first_step: first, last_step: last, mode} = confusion;
  const steps =
    last === null
      ? ''
      : first === last
        ? ` at step ${formatCount(last)}`
        : ` of steps ${formatCount(first)} to ${formatCount(last)}`;
  return card(
    'Confusion matrix',
    el('div.scrolls', matrix),
    note(
      `${formatShare(confusion.right / confusion.examples)} right of ${plural(confusion.examples, 'example')}`,
      steps,
      mode && mode !== 'global' && ` (${mode})`,
      '.',
    ),
    confusion.classes_count > classes.length &&
      note(
        `These are the ${classes.length} of ${formatCount(confusion.classes_count)} classes with the most mistakes.`,
      ),
  );
}

/** @param {Run} run @return {Content} */
function modelSection(run) {
  const cards = [importanceCard(run.importances), confusionCard(run.confusion)].filter(Boolean);
  if (!cards.length) return null;
  const settings = run.hyperparameters.map(one =>
    el(
      'span.chip',
      `${one.name.replace(/^hyperparameters\//, '')} = ${formatNumber(one.value, 6)}`,
    ),
  );
  return section(
    'model',
    'Model',
    el('div.grid.halves', cards),
    settings.length > 0 && card('Hyperparameters', el('div.chips', settings)),
  );
}
