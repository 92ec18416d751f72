// All the charts of one run and axis show the same stretch, so zooming one zooms them all.

/** @type {Map<string, Extent>} */
const zooms = new Map();

/** @type {Set<{element: HTMLElement, redraw: () => void, dispose?: () => void}>} */
const plots = new Set();

let isDragging = false;

/** @param {string} run @param {Axis} axis @return {string} */
function zoomKey(run, axis) {
  return `${axis} ${run}`;
}

/** Forgets the plots that have left the document. */
function dropOldPlots() {
  for (const plot of plots) {
    if (plot.element.isConnected) continue;
    plot.dispose?.();
    plots.delete(plot);
  }
}

function redrawPlots() {
  dropOldPlots();
  for (const plot of plots) plot.redraw();
  document.body.classList.toggle('zoomed', zooms.size > 0);
}

/** @param {string} key @param {Extent} range */
function zoomTo(key, range) {
  zooms.set(key, range);
  redrawPlots();
}

function resetZoom() {
  zooms.clear();
  redrawPlots();
}

/**
 * Dragging across the element zooms, with a mouse or a finger.
 * @param {HTMLElement} element @param {string} key
 * @param {(pixel: number) => number} placeAt From the element's left edge.
 */
function zoomByDragging(element, key, placeAt) {
  const selection = el('div.selection');
  const pixelOf = event =>
    clamp(event.clientX - element.getBoundingClientRect().left, 0, element.clientWidth);
  let start = 0;
  element.addEventListener('pointerdown', event => {
    if (event.button !== 0) return;
    start = pixelOf(event);
    element.setPointerCapture(event.pointerId);
    element.append(styled(selection, {width: '0'}));
    isDragging = true;
  });
  element.addEventListener('pointermove', event => {
    const end = pixelOf(event);
    styled(selection, {left: `${Math.min(start, end)}px`, width: `${Math.abs(end - start)}px`});
  });
  const finish = event => {
    if (!selection.isConnected) return;
    selection.remove();
    isDragging = false;
    const end = pixelOf(event);
    if (event.type === 'pointercancel' || Math.abs(end - start) < 8) return;
    const low = placeAt(Math.min(start, end));
    zoomTo(key, [low, Math.max(low + 2, placeAt(Math.max(start, end)))]);
    hideTip();
  };
  element.addEventListener('pointerup', finish);
  element.addEventListener('pointercancel', finish);
  element.addEventListener('dblclick', resetZoom);
}
