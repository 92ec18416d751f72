// The data that outputs/html/*.cc writes into the page. A list `x` may have been cut short, and
// `x_count` then tells its whole length.

/**
 * @typedef {{name: string, worker: ?string, device: ?string, mode: ?string, label: ?string}} Series
 * @typedef {{x: number[], y: number[]}} Points
 * @typedef {{x: number[], low: number[], high: number[], centre: number[]}} Band
 * @typedef {'step'|'time'|'position'} Axis
 * @typedef {[number, number]} Extent
 * @typedef {Series & Points & {group: string, collections: string[], shown: string, rule?: string,
 *     axis: Axis, count: number, non_finite: number, mean: ?number, trend?: Points,
 *     band?: Band}} Line
 * @typedef {Record<string, number>} Figures The keys of `rules profile --format json`.
 * @typedef {{worker: ?string, device: ?string, model: ?string, whole: Figures, all_steps: Figures,
 *     steps: Figures[], steps_count: number}} Lane
 * @typedef {{step_count: number, mean_step: Figures, other_mean_step?: Figures,
 *     compares_by_step?: boolean, lanes: Lane[], lanes_count: number, tables: Record<string, any>,
 *     remarks: string[]}} Profile
 * @typedef {{name: string, lines: Line[], lines_left_out: number, importances: any[],
 *     hyperparameters: any[], confusion?: any, profile?: Profile, usage: any[],
 *     usage_count: number}} Run
 * @typedef {Record<string, any>} Alert The keys of `rules run --format json`, and `fails`,
 *     `series_count`, `also_in`, `waiver` and `compares`, which says that its steps are those
 *     of a comparison with the baseline, and no onset.
 * @typedef {{root: Alert, consequences: Alert[]}} Family
 * @typedef {Record<string, any> & {alerts: Alert[], runs: Run[]}} PageData
 * @typedef {Node|string|0|false|null|undefined|any[]} Content
 */

/** @param {string} text @return {PageData} */
function parseReport(text) {
  const report = JSON.parse(text);
  report.alerts = report.alerts.map(({alert, ...rest}) => ({...alert, ...rest}));
  for (const alert of report.alerts) {
    alert.compares = report.comparisons.some(
      row => row.rule === alert.rule && row.run === alert.run,
    );
  }
  for (const line of report.runs.flatMap(run => run.lines)) {
    line.y = line.y.map(Number); // JSON holds NaN and Infinity as strings.
    if (line.trend) line.trend.y = line.trend.y.map(Number);
  }
  return report;
}
