// Puts the sections together, and keeps a live page up to date.

const REFRESH_MILLISECONDS = 3000;

/** @param {PageData} report @param {Family[]} families @return {Content} */
function runSections(report, families) {
  if (!report.runs.length) return null;
  const names = report.runs.map(run => run.name);
  const troubled = families.map(family => family.root.run).find(name => names.includes(name));
  if (!names.includes(choices.get('run'))) choices.set('run', troubled ?? names[0]);
  const chosen = names.indexOf(choices.get('run'));
  const run = report.runs[chosen];
  const pick = index => {
    choices.set('run', names[index]);
    render(report);
  };
  const time = timeSection(run);
  return [
    report.runs_count > 1 &&
      el(
        'div.card.runs',
        el('label', 'Charts of the run ', menu(names, chosen, pick)),
        cutNote(names.length, report.runs_count, 'run'),
      ),
    report.purpose === 'profile' && time,
    curveSection(report, run),
    layerSection(report, run),
    workerSection(report, run),
    report.purpose !== 'profile' && time,
    systemSection(report, run),
    modelSection(run),
    run.lines_left_out > 0 &&
      note(
        `There was no room for ${plural(run.lines_left_out, 'more series')}. The rules judged them all.`,
      ),
  ];
}

/** @param {PageData} report @return {HTMLElement} */
function masthead(report) {
  const read = [
    report.runs_count > 1 && plural(report.runs_count, 'run'),
    `${plural(report.samples_count, 'point')} of ${plural(report.series_count, 'series')}`,
    report.last_step !== null && `up to step ${formatCount(report.last_step)}`,
    report.baseline_runs > 0 && `baseline of ${plural(report.baseline_runs, 'run')}`,
  ];
  return el(
    'div.masthead',
    el('div.title', report.title),
    el('div.dim', report.purpose === 'live' && el('span.live'), read.filter(Boolean).join(' · ')),
  );
}

/** @param {PageData} report @param {HTMLElement} main @return {HTMLElement} */
function navigation(report, main) {
  const links = [...main.querySelectorAll('section')].map(one =>
    linkTo(one.id, one.querySelector('h2')?.textContent),
  );
  const isDark = document.documentElement.dataset.theme === 'dark';
  const switchTheme = () => {
    choices.set('theme', isDark ? 'light' : 'dark');
    render(report);
  };
  return el(
    'nav',
    el(
      'div',
      el('div.links', linkTo('verdict', el(`b.${outcomeOf(report)}`, verdictWord(report))), links),
      el('span.reset', button('Reset zoom', resetZoom)),
      button(isDark ? 'Light' : 'Dark', switchTheme),
    ),
  );
}

/** @return {MediaQueryList} */
function darkScheme() {
  return matchMedia('(prefers-color-scheme: dark)');
}

/** @param {PageData} report */
function render(report) {
  document.documentElement.dataset.theme =
    choices.get('theme') ?? (darkScheme().matches ? 'dark' : 'light');
  const families = familiesOf(report.alerts);
  const main = el(
    'main',
    masthead(report),
    verdictSection(report, families),
    alertSection(report, families),
    baselineSection(report),
    runSections(report, families),
    ruleSection(report),
    inputSection(report),
    el(
      'footer',
      `trainrules ${report.version} · Drag across a chart to zoom, and double-click to reset.`,
    ),
  );
  const top = scrollY;
  document.title = `${verdictWord(report)}: ${report.title}`;
  document.getElementById('page')?.replaceChildren(navigation(report, main), main);
  dropOldPlots();
  mountPending();
  scrollTo({top});
}

/** @param {Document} page @return {string} */
function dataOf(page) {
  return page.getElementById('data')?.textContent ?? '';
}

function start() {
  let text = dataOf(document);
  let report = parseReport(text);
  render(report);
  darkScheme().addEventListener('change', () => render(report));
  addEventListener('scroll', hideTip, {passive: true});
  if (report.purpose !== 'live' || location.protocol === 'file:') return;

  document.body.dataset.watcher = 'connected';
  const refresh = async () => {
    const isBusy = () =>
      isDragging || document.activeElement?.tagName === 'SELECT' || !getSelection()?.isCollapsed;
    const newer = document.hidden
      ? text
      : await fetch(location.pathname)
          .then(response => response.text())
          .then(
            page => dataOf(new DOMParser().parseFromString(page, 'text/html')),
            () => '',
          );
    document.body.dataset.watcher = newer ? 'connected' : 'lost';
    setTimeout(refresh, REFRESH_MILLISECONDS);
    if (newer && newer !== text && !isBusy()) render((report = parseReport((text = newer))));
  };
  setTimeout(refresh, REFRESH_MILLISECONDS);
}
