// The health of gradients and weights: a row for each layer, and a colour for each step.

/**
 * @typedef {{about: string, ends: string[],
 *     tone: (line: Line) => (size: number) => number}} Colouring `tone` goes from -1 to 1.
 */

/** @param {Line[]} lines @return {Colouring} */
function colouringBySize(lines) {
  const sizes = lines
    .map(line => median(line.y.map(Math.abs).filter(Boolean)))
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  // Where most layers have vanished, it is the few large ones that are as they should be.
  const usual = Math.max(median(sizes), sizes[Math.floor(0.9 * sizes.length)] / 10) || 1;
  const centre = Math.log10(Number(usual.toPrecision(1)));
  const below = clamp(Math.ceil(centre - Math.log10(sizes[0] ?? 1)), 3, 12);
  const above = 3;
  return {
    about: 'against the usual layer',
    ends: [-below, 0, above].map(power => formatNumber(10 ** (centre + power))),
    tone: () => size => {
      const decades = Math.log10(size) - centre;
      return decades / (decades < 0 ? below : above);
    },
  };
}

/** @return {Colouring} */
function colouringByChange() {
  return {
    about: 'against the layer’s own first value',
    ends: ['÷100', 'same', '×100'],
    tone: line => {
      const first = Math.abs(line.y.find(y => y && Number.isFinite(y)) ?? 1);
      return size => {
        const change = Math.log10(size / first) / 2;
        return Math.sign(change) * Math.abs(change) ** 0.7; // Weights move by a few percent.
      };
    },
  };
}

/** @return {(tone: number) => string} */
function heatPalette() {
  const stops = ['cold', 'cool', 'neutral', 'warm', 'hot'].map(name =>
    [1, 3, 5].map(at => parseInt(themeColour(name).slice(at, at + 2), 16)),
  );
  return tone => {
    const place = 2 * (clamp(tone, -1, 1) + 1);
    const stop = Math.min(3, Math.floor(place));
    return `rgb(${stops[stop].map((one, i) => Math.round(one + (stops[stop + 1][i] - one) * (place - stop)))})`;
  };
}

/**
 * @param {HTMLCanvasElement} canvas @param {Line[]} lines @param {Colouring} colouring
 * @param {Extent} window
 */
function paintHeatMap(canvas, lines, colouring, [low, high]) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const palette = heatPalette();
  const special = {zero: themeColour('zero'), nan: themeColour('nan')};
  const height = canvas.height / lines.length;
  const across = x => Math.round(clamp((x - low) / (high - low), -1, 2) * canvas.width);
  const cells = lines.flatMap((line, row) => {
    const {x, y} = splitAtRestarts(line).kept;
    const toneOf = colouring.tone(line);
    const usualGap = median(x.slice(1).map((one, i) => one - x[i])) || (high - low) / 20;
    return x.map((one, i) => {
      const tone = toneOf(Math.abs(y[i]));
      const isFault = !Number.isFinite(y[i]);
      return {
        row,
        left: across(i ? (x[i - 1] + one) / 2 : one - usualGap / 2),
        right: across(i + 1 < x.length ? (one + x[i + 1]) / 2 : one + usualGap / 2),
        colour: isFault ? special.nan : y[i] === 0 ? special.zero : palette(tone),
        weight: isFault ? 3 : Math.min(2, Math.abs(tone)),
      };
    });
  });
  // Where cells share a pixel, the one that is furthest from usual is on top.
  for (const cell of cells.sort((a, b) => a.weight - b.weight)) {
    const top = Math.round(cell.row * height);
    const least = cell.weight === 3 ? 2 * devicePixelRatio : 1;
    context.fillStyle = cell.colour;
    context.fillRect(
      cell.left - (cell.left === canvas.width ? least : 0),
      top,
      Math.max(least, cell.right - cell.left),
      Math.max(least, Math.round((cell.row + 1) * height) - top - Number(height >= 8)),
    );
  }
}

/**
 * The names without the folders that all of them share.
 * @param {Line[]} lines @return {string[]}
 */
function layerNames(lines) {
  const folder = lines[0].name.match(/^[^/]*\//)?.[0] ?? '';
  const isShared = lines.every(line => line.name.startsWith(folder));
  const modes = new Set(lines.map(line => line.mode));
  return lines.map(
    line =>
      (isShared ? line.name.slice(folder.length) : line.name) +
      (modes.size > 1 && line.mode ? ` (${line.mode})` : ''),
  );
}

/**
 * @param {PageData} report @param {Run} run @param {Line[]} lines @param {Colouring} colouring
 * @param {string} key
 */
function heatMap(report, run, lines, colouring, key) {
  const {axis} = lines[0];
  const zoom = zoomKey(run.name, axis);
  const extent = extentOf(run, lines);
  const window = () => zooms.get(zoom) ?? extent;
  const rowHeight = clamp(560 / lines.length, 1, 18);
  const rowsOfALabel = Math.ceil(14 / rowHeight);
  const names = layerNames(lines);
  const offends = lines.map(line =>
    report.alerts.some(
      alert => alert.run === run.name && alert.series.some(one => isSameSeries(one, line)),
    ),
  );

  const detail = el('div');
  const showDetail = () => {
    const line = lines.find(one => displayName(one) === choices.get(key));
    detail.replaceChildren(...(line ? [runChart(report, run, [line])] : []));
  };
  const choose = row => {
    choices.set(key, displayName(lines[row]));
    showDetail();
    mountPending();
  };
  showDetail();
  const labels = names.map((name, row) => {
    if (row % rowsOfALabel) return null;
    const label = titled(
      el(offends[row] ? 'button.bad' : 'button', el('bdi', name)),
      lines[row].name,
    );
    label.addEventListener('click', () => choose(row));
    return styled(label, {height: `${rowHeight * Math.min(rowsOfALabel, lines.length - row)}px`});
  });

  const canvas = /** @type {HTMLCanvasElement} */ (
    styled(el('canvas'), {height: `${rowHeight * lines.length}px`})
  );
  const cells = el('div.cells', canvas);
  const ticks = el('div.ticks');
  const placeAt = pixel => window()[0] + (pixel / cells.clientWidth) * (window()[1] - window()[0]);
  const rowAt = event =>
    clamp(
      Math.floor((event.clientY - cells.getBoundingClientRect().top) / rowHeight),
      0,
      lines.length - 1,
    );
  zoomByDragging(cells, zoom, placeAt);
  cells.addEventListener('click', event => choose(rowAt(event)));
  withTip(cells, event =>
    describePlace(
      {title: '', run, runName: run.name, alerts: [], lines: [lines[rowAt(event)]]},
      [names[rowAt(event)]],
      placeAt(event.clientX - cells.getBoundingClientRect().left),
    ),
  );
  const redraw = () => {
    const [low, high] = window();
    paintHeatMap(canvas, lines, colouring, [low, high]);
    ticks.replaceChildren(
      ...placeTicks(axis, [low, high], cells.clientWidth).map(tick =>
        styled(el('span', tick.label), {left: `${(100 * (tick.v - low)) / (high - low)}%`}),
      ),
    );
  };
  pendingMounts.push(() => {
    const observer = new ResizeObserver(redraw);
    observer.observe(canvas);
    plots.add({element: canvas, redraw, dispose: () => observer.disconnect()});
    redraw();
  });

  const statistics = [...new Set(lines.map(statisticOf))];
  const has = test => lines.some(line => line.y.some(test));
  const legend = el(
    'div.legend',
    el('span', colouring.ends[0], el('span.ramp', colouring.ends[1]), colouring.ends[2]),
    el('span', `${(statistics.length === 1 && statistics[0]) || 'Size'} ${colouring.about}`),
    has(y => y === 0) && el('span', swatch('var(--zero)'), 'zero'),
    has(y => !Number.isFinite(y)) && el('span', swatch('var(--nan)'), 'NaN or Inf'),
  );
  return [el('div.heat', el('div.names', labels), cells, el('div'), ticks), legend, detail];
}

/** @param {PageData} report @param {Run} run @return {Content} */
function layerSection(report, run) {
  /** @type {[string, string[]][]} */
  const kinds = [
    ['Gradients', ['gradients']],
    ['Weights', ['weights', 'biases']],
    ['Activations', ['activations']],
  ];
  const kindOf = line => kinds.find(([, collections]) => isIn(line, ...collections))?.[0];
  const cards = kinds
    .map(([title]) => {
      const own = run.lines.filter(line => line.group === 'layer' && kindOf(line) === title);
      if (!own.length) return null;
      const parts = groupBy(
        own.filter(line => line.axis === own[0].axis),
        line => line.worker ?? '',
      ).sort((a, b) => naturalOrder(a[0].worker, b[0].worker));
      const byChange = colouringByChange();
      const order = title === 'Weights' ? ['Change', 'Size'] : ['Size', 'Change'];
      const workers = picker(
        `${title} worker`,
        parts.map(lines => lines[0].worker ?? 'run'),
        worker => {
          const lines = parts[worker];
          const colourings = picker(`${title} colouring`, order, i =>
            heatMap(
              report,
              run,
              lines,
              order[i] === 'Size' ? colouringBySize(lines) : byChange,
              `${title} layer`,
            ),
          );
          return [el('header', el('h3', title), colourings.control), colourings.body];
        },
      );
      return card(null, workers.body, workers.control);
    })
    .filter(Boolean);
  return cards.length > 0 && section('layers', 'Layers', cards);
}
