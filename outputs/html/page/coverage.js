// What was judged and what was not: the rules, and the files that were read.

/** @param {PageData} report @return {Content} */
function ruleSection(report) {
  if (!report.rules.length) return null;
  const withStatus = status =>
    /** @type {any[]} */ (report.rules).filter(rule => rule.status === status);
  const toneOf = rule =>
    report.alerts.find(alert => alert.rule === rule.name)?.severity ?? rule.status;
  const chips = rules =>
    el(
      'div.chips',
      rules.map(rule => titled(el(`span.chip.${toneOf(rule)}`, rule.name), rule.why)),
    );
  const reasons = rules =>
    el(
      'div.reasons',
      rules.map(rule => [
        el('code', rule.name, rule.required && el('span.badge.warning', 'required')),
        el('div', rule.why, rule.needs && el('div.dim', rule.needs)),
      ]),
    );
  const [fired, passed, idle] = ['fired', 'passed', 'no_data'].map(withStatus);
  const required = idle.filter(rule => rule.required);
  const optional = idle.filter(rule => !rule.required);
  return section(
    'rules',
    'Rules',
    card(
      null,
      fired.length > 0 && [el('h4', `Fired (${fired.length})`), chips(fired)],
      passed.length > 0 && [el('h4', `Passed (${passed.length})`), chips(passed)],
      idle.length > 0 && el('h4', `Could not run (${idle.length})`),
      required.length > 0 && reasons(required),
      optional.length > 0 && [
        chips(optional),
        fold('needs', 'Why, and what to log', () => reasons(optional)),
      ],
    ),
  );
}

/** @param {PageData} report @return {Content} */
function inputSection(report) {
  /** @type {any[]} */
  const problems = report.problems;
  if (!report.sources.length && !problems.length) return null;
  const problemTable = () => [
    table(problems, [
      [
        '',
        problem => el(problem.kind === 'damage' ? 'span.badge.warning' : 'span.dim', problem.kind),
        'whole',
      ],
      [
        'Where',
        problem =>
          el('code', problem.path, problem.offset !== null && `, offset ${problem.offset}`),
        'name',
      ],
      ['What', problem => problem.message, 'name'],
    ]),
    cutNote(problems.length, report.problems_count, 'problem'),
  ];
  const isDamaged = problems.some(problem => problem.kind === 'damage');
  return section(
    'input',
    'Input',
    card(
      null,
      isDamaged && problemTable(),
      fold('sources', plural(report.sources_count, 'source'), () => [
        table(/** @type {any[]} */ (report.sources), [
          ['Path', source => el('code', source.path), 'name'],
          ['Format', source => source.format, 'whole'],
        ]),
        cutNote(report.sources.length, report.sources_count, 'source'),
      ]),
      !isDamaged &&
        problems.length > 0 &&
        fold('problems', plural(report.problems_count, 'note'), problemTable),
    ),
  );
}
