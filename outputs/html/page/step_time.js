// Where the time went, from a profiler's files.

/**
 * The parts of a step, or of a device's whole capture, which add up to it.
 * @param {Figures} figures @return {{name: string, colour: string, us: number}[]}
 */
function partsOf(figures) {
  const hasDevice = 'busy_us' in figures;
  const rest = Math.max(0, figures.time_us - (figures.busy_us ?? 0) - (figures.input_wait_us ?? 0));
  const isSplit = hasDevice || 'input_wait_us' in figures;
  return [
    {name: 'Computing', colour: 'var(--line-0)', us: figures.compute_us ?? figures.busy_us},
    {name: 'Exposed communication', colour: 'var(--line-3)', us: figures.exposed_communication_us},
    {name: 'Copying', colour: 'var(--line-2)', us: figures.copy_us},
    {name: 'Waiting for data', colour: 'var(--line-1)', us: figures.input_wait_us},
    hasDevice
      ? {name: 'Device idle', colour: 'var(--idle)', us: rest}
      : {name: isSplit ? 'All other work' : 'The whole step', colour: 'var(--line-0)', us: rest},
  ].filter(part => Number.isFinite(part.us));
}

/**
 * @param {Figures} figures @param {number} whole @param {string} title
 * @param {'width'|'height'} side
 */
function stack(figures, whole, title, side) {
  const parts = partsOf(figures);
  const element = el(
    `div.stack.${side}`,
    parts.map(part =>
      styled(el('span'), {[side]: `${(100 * part.us) / whole}%`, background: part.colour}),
    ),
  );
  return withTip(element, () => [
    el('b', `${title}: ${formatMicroseconds(figures.time_us)}`),
    parts.map(part =>
      el(
        'div',
        swatch(part.colour),
        `${part.name} `,
        el('b', formatShare(part.us / figures.time_us)),
      ),
    ),
  ]);
}

/** @param {Lane} lane @return {string} */
function laneName(lane) {
  return (
    [lane.worker && workerName(lane.worker), lane.device && deviceName(lane.device)]
      .filter(Boolean)
      .join(' · ') || 'host'
  );
}

/** @param {Profile} profile @return {Content} */
function meanStepCard(profile) {
  const {mean_step: step, other_mean_step: other} = profile;
  if (!step.time_us) return null;
  const otherParts = other?.time_us ? partsOf(other) : [];
  const otherOf = name => otherParts.find(part => part.name === name)?.us ?? NaN;
  const longest = Math.max(step.time_us, other?.time_us ?? 0);
  const comparison =
    other?.time_us &&
    `, against ${formatMicroseconds(other.time_us)} (${formatChange(step.time_us / other.time_us - 1)})`;
  return card(
    [`The mean step takes ${formatMicroseconds(step.time_us)}`, comparison],
    stack(step, longest, 'This', 'width'),
    other?.time_us && stack(other, longest, 'The other', 'width'),
    table(partsOf(step), [
      ['Spent', part => [swatch(part.colour), part.name]],
      ['Time', part => formatMicroseconds(part.us), 'number'],
      ['Share', part => formatShare(part.us / step.time_us), 'number'],
      ['The other', part => formatMicroseconds(otherOf(part.name)), 'number'],
    ]),
  );
}

/** @param {Profile} profile @return {Content} */
function stepsCard(profile) {
  const lanes = profile.lanes.filter(lane => lane.steps.some(step => step.time_us));
  if (!lanes.some(lane => lane.steps.length > 1)) return null;
  const longest = rangeOf(lanes.flatMap(lane => lane.steps.map(step => step.time_us)))?.[1] ?? 1;
  const nameOf = step => (step.step === null ? 'A step' : `Step ${formatCount(step.step)}`);
  const {control, body} = picker('lane', lanes.map(laneName), index => {
    const {steps, steps_count: count} = lanes[index];
    return [
      el('div.dim', formatMicroseconds(longest)),
      el(
        'div.columns',
        steps.map(step => stack(step, longest, nameOf(step), 'height')),
      ),
      el(
        'div.ends.dim',
        el('span', nameOf(steps[0])),
        steps.length > 1 && el('span', nameOf(steps[steps.length - 1])),
      ),
      count > steps.length &&
        note(`Each column is the slowest of ${Math.ceil(count / steps.length)} steps.`),
    ];
  });
  return card(null, el('header', el('h3', 'Step by step'), control), body);
}

/** @param {Profile} profile @return {Content} */
function lanesCard(profile) {
  const figuresOf = lane => (lane.all_steps.time_us ? lane.all_steps : lane.whole);
  const lanes = profile.lanes.filter(lane => figuresOf(lane).time_us);
  if (lanes.length < 2 && !lanes[0]?.device) return null;
  const timeOf = lane => figuresOf(lane).time_us / (lane.all_steps.time_us ? lane.steps_count : 1);
  const longest = Math.max(...lanes.map(timeOf));
  const bySteps = lanes.every(lane => lane.all_steps.time_us);
  const parts = new Map(
    lanes.flatMap(lane => partsOf(figuresOf(lane))).map(part => [part.name, part.colour]),
  );
  return card(
    'Workers and devices',
    table(lanes, [
      ['', lane => [laneName(lane), el('div.dim', lane.model)], 'whole'],
      [bySteps ? 'Mean step' : 'Span', lane => formatMicroseconds(timeOf(lane)), 'number'],
      [
        '',
        lane => {
          const figures = figuresOf(lane);
          const each = Object.entries(figures).map(([key, sum]) => [
            key,
            (sum * timeOf(lane)) / figures.time_us,
          ]);
          return stack(Object.fromEntries(each), longest, laneName(lane), 'width');
        },
        'graphic',
      ],
      ['Busy', lane => formatShare(figuresOf(lane).busy_us / figuresOf(lane).time_us), 'number'],
      [
        'Kernels',
        lane => lane.whole.kernel_count > 0 && formatCount(lane.whole.kernel_count),
        'number',
      ],
      ['Median kernel', lane => formatMicroseconds(lane.whole.kernel_median_us), 'number'],
      [
        'Peak memory',
        lane => formatBytes(lane.whole.peak_memory_bytes ?? lane.all_steps.peak_memory_bytes),
        'number',
      ],
    ]),
    el(
      'div.legend',
      [...parts].map(([name, colour]) => el('span', swatch(colour), name)),
    ),
    cutNote(profile.lanes.length, profile.lanes_count, 'device'),
  );
}

/** @param {any[]} costs @return {HTMLElement} */
function costTable(costs) {
  const isBySelf =
    costs.every((cost, i) => !i || (cost.self_us ?? 0) <= (costs[i - 1].self_us ?? 0)) &&
    costs[0].self_us;
  const weight = cost => (isBySelf ? cost.self_us : cost.total_us) ?? 0;
  const largest = Math.max(...costs.map(weight));
  const hasCallees = costs.some(cost => cost.self_us !== cost.total_us);
  return table(costs, [
    ['Name', cost => el('code', cost.name), 'name'],
    ['Self', cost => hasCallees && formatMicroseconds(cost.self_us), 'number'],
    ['Total', cost => formatMicroseconds(cost.total_us), 'number'],
    ['', cost => bar(weight(cost) / largest), 'graphic'],
    ['Calls', cost => cost.count !== null && formatCount(cost.count), 'number'],
  ]);
}

/** @param {any[]} changes @return {HTMLElement} */
function changeTable(changes) {
  const changeOf = row => row.time_us - row.other_us;
  const largest = Math.max(...changes.map(row => Math.abs(changeOf(row))));
  return table(changes, [
    ['Name', row => el('code', row.name), 'name'],
    ['This', row => formatMicroseconds(row.time_us), 'number'],
    ['The other', row => formatMicroseconds(row.other_us), 'number'],
    ['Change', row => (changeOf(row) > 0 ? '+' : '') + formatMicroseconds(changeOf(row)), 'number'],
    [
      '',
      row =>
        bar(
          Math.abs(changeOf(row)) / largest,
          changeOf(row) > 0 ? 'var(--critical)' : 'var(--good)',
        ),
      'graphic',
    ],
  ]);
}

/**
 * @param {Profile} profile @param {string} title @param {'costs'|'changes'} key
 * @param {(rows: any[]) => HTMLElement} draw @return {Content}
 */
function tablesCard(profile, title, key, draw) {
  const titles = Object.entries({
    kernels: 'Kernels',
    ops: 'Host operations',
    op_types: 'Types',
    scopes: 'Scopes',
    code: 'Code',
    python: 'Python',
  }).filter(([name]) => profile.tables[name][key]?.length);
  if (!titles.length) return null;
  const {control, body} = picker(
    key,
    titles.map(([, name]) => name),
    index => {
      const {[key]: rows, [`${key}_count`]: count} = profile.tables[titles[index][0]];
      const rest = rows.slice(10);
      return [
        draw(rows.slice(0, 10)),
        rest.length > 0 &&
          fold(`more ${key}`, plural(rest.length, 'more row'), () => [
            draw(rest),
            cutNote(rows.length, count, 'row'),
          ]),
      ];
    },
  );
  return card(
    null,
    el('header', el('h3', title, !control && el('span.dim', ` ${titles[0][1]}`)), control),
    body,
  );
}

/** @param {Run} run @return {Content} */
function timeSection(run) {
  const {profile} = run;
  if (!profile) return null;
  const steps = [meanStepCard(profile), stepsCard(profile)].filter(Boolean);
  const changed = `What changed: self time ${profile.compares_by_step ? 'in each step' : 'in all'}`;
  return section(
    'time',
    'Step time',
    steps.length > 0 && el('div.grid.halves', steps),
    lanesCard(profile),
    tablesCard(profile, changed, 'changes', changeTable),
    tablesCard(profile, 'What takes longest', 'costs', costTable),
    profile.remarks.length > 0 &&
      card(
        'The profiler’s remarks',
        el(
          'ul',
          profile.remarks.map(remark => el('li', remark)),
        ),
      ),
  );
}
