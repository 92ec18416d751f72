// What a chart shows besides its lines: the baseline's band, alerts, the threshold and NaNs.

/** @typedef {{x: number, y: number, w: number, h: number}} Area */

/**
 * Where an alert began, fired and ended on an axis, each null if that is not known.
 * @param {Alert} alert @param {Axis} axis
 * @return {{since: ?number, fired: ?number, ended: ?number}}
 */
function placesOf(alert, axis) {
  if (axis === 'position') return {since: null, fired: null, ended: null};
  const fired = alert[axis];
  const ended = alert.resolved_by === 'restart' ? fired : alert[`resolved_${axis}`];
  return {since: alert[`since_${axis}`] ?? fired, fired, ended};
}

/**
 * Where any of the lines is NaN or infinite, in order and apart.
 * @param {Points[]} lines @return {Extent[]}
 */
function nonFiniteStretches(lines) {
  /** @type {Extent[]} */
  const stretches = [];
  for (const {x, y} of lines) {
    for (let i = 0; i < x.length; ++i) {
      if (Number.isFinite(y[i])) continue;
      const first = i;
      while (x[i + 1] >= x[i] && !Number.isFinite(y[i + 1])) ++i;
      stretches.push([x[first], x[i]]);
    }
  }
  /** @type {Extent[]} */
  const joined = [];
  for (const stretch of stretches.sort((a, b) => a[0] - b[0])) {
    const last = joined[joined.length - 1];
    last && stretch[0] <= last[1]
      ? (last[1] = Math.max(last[1], stretch[1]))
      : joined.push(stretch);
  }
  return joined;
}

/**
 * @param {ChartSpec} spec @param {CanvasRenderingContext2D} context @param {Area} area
 * @param {any} graph
 */
function drawUnderlay(spec, context, area, graph) {
  const across = x => clamp(graph.toDomXCoord(x), -1e4, 1e4);
  const shade = (from, to, colour, alpha, height = area.h) => {
    const width = Math.max(across(to) - across(from), height < area.h ? 3 : 1.5);
    Object.assign(context, {fillStyle: themeColour(colour), globalAlpha: alpha});
    context.fillRect((across(from) + across(to) - width) / 2, area.y, width, height);
  };
  context.lineJoin = 'round'; // For the lines too: a mitre would overshoot each peak.
  context.save();
  context.beginPath();
  context.rect(area.x, area.y, area.w, area.h);
  context.clip();

  for (const alert of spec.alerts) {
    const {since, fired, ended} = placesOf(alert, spec.lines[0].axis);
    if (since === null || fired === null) continue;
    const isFocus = alert === spec.focus;
    if (isFocus) shade(since, ended ?? Infinity, alert.severity, 0.07);
    if (isFocus) shade(fired, fired, alert.severity, 0.9);
    shade(since, since, alert.severity, isFocus ? 0.5 : 0.4);
  }
  for (const [from, to] of nonFiniteStretches(spec.lines)) {
    shade(from, to, 'nan', 0.1);
    shade(from, to, 'nan', 1, 5);
  }
  for (const {band} of spec.lines) {
    if (band) drawBand(band, context, graph);
  }
  if (Number.isFinite(spec.threshold) && spec.focus) {
    const y = graph.toDomYCoord(spec.threshold);
    Object.assign(context, {
      strokeStyle: themeColour(spec.focus.severity),
      globalAlpha: 1,
      lineWidth: 1.2,
    });
    context.setLineDash([5, 4]);
    context.beginPath();
    context.moveTo(area.x, y);
    context.lineTo(area.x + area.w, y);
    context.stroke();
  }
  context.restore();
}

/** @param {Band} band @param {CanvasRenderingContext2D} context @param {any} graph */
function drawBand(band, context, graph) {
  const trace = ys => band.x.map((x, i) => [graph.toDomXCoord(x), graph.toDomYCoord(ys[i])]);
  const follow = points => {
    context.beginPath();
    for (const [x, y] of points) context.lineTo(x, y);
  };
  const colour = themeColour('band');
  Object.assign(context, {
    fillStyle: colour,
    strokeStyle: colour,
    globalAlpha: 0.3,
    lineWidth: 1.2,
  });
  follow([...trace(band.low), ...trace(band.high).reverse()]);
  context.fill();
  context.globalAlpha = 1;
  follow(trace(band.centre));
  context.stroke();
}

/**
 * Writes the onset and the threshold beside their lines, as text that can be selected and found.
 * @param {ChartSpec} spec @param {HTMLElement} surface @param {any} graph
 */
function placeLabels(spec, surface, graph) {
  surface.querySelectorAll('.mark').forEach(mark => mark.remove());
  const alert = spec.focus;
  if (!alert) return;
  const area = graph.getArea();
  const {axis} = spec.lines[0];
  const add = (text, x, y, prefersLeft) => {
    if (!(x >= area.x && x <= area.x + area.w && y >= -8 && y <= area.h)) return;
    const mark = surface.appendChild(el(`div.mark.${alert.severity}`, text));
    const width = mark.offsetWidth + 3;
    const isLeft = prefersLeft ? x - width >= area.x : x + width > area.x + area.w;
    styled(mark, {left: `${isLeft ? x - width : x + 3}px`, top: `${Math.max(0, y)}px`});
  };
  const {since, fired} = placesOf(alert, axis);
  const at = x => (axis === 'time' ? formatTime(x).slice(-8) : formatCount(x));
  if (since !== null && fired !== null) {
    const [from, to] = [graph.toDomXCoord(since), graph.toDomXCoord(fired)];
    if (alert.compares) {
      add(`compared from ${at(since)}`, from, 6, false);
    } else if (since === fired) {
      add(`began and fired at ${at(fired)}`, to, 6, true);
    } else if (to - from < 190) {
      add(`began at ${at(since)}, fired at ${at(fired)}`, from, 6, true);
    } else {
      add(`began at ${at(since)}`, from, 6, true);
      add(`fired at ${at(fired)}`, to, 6, false);
    }
  }
  if (Number.isFinite(spec.threshold)) {
    const {fires, of} = alert.context.threshold;
    const y = graph.toDomYCoord(spec.threshold);
    const text = `fires ${fires} ${formatNumber(spec.threshold, 3)}${of === 'level' ? ' on average' : ''}`;
    add(text, area.x + 2, y < 42 ? Math.max(y + 2, 22) : y - 17, false);
  }
}
