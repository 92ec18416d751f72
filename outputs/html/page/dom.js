// Names come from users' data, so every element is built here, and strings only ever become text.

/** What the reader has chosen. It outlasts a redraw, which a live page does all the time. */
const choices = new Map();

/** @type {(() => void)[]} Work that needs its element to be in the document. */
const pendingMounts = [];

function mountPending() {
  for (const mount of pendingMounts.splice(0)) mount();
}

/**
 * @param {string} selector A tag and classes, such as 'div.card.wide'. @param {...Content} content
 * @return {HTMLElement}
 */
function el(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...content.flat(Infinity).filter(Boolean));
  return element;
}

/** @param {HTMLElement} element @param {Record<string, string>} style @return {HTMLElement} */
function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

/** @param {HTMLElement} element @param {string} title @return {HTMLElement} */
function titled(element, title) {
  element.title = title;
  return element;
}

/** @param {string} text @param {() => void} action @param {boolean=} isPressed */
function button(text, action, isPressed) {
  const element = el('button', text);
  if (isPressed !== undefined) element.setAttribute('aria-pressed', String(isPressed));
  element.addEventListener('click', action);
  return element;
}

/** @param {string} id @param {...Content} content @return {HTMLElement} */
function linkTo(id, ...content) {
  const link = el('a', content);
  link.setAttribute('href', '#' + id);
  return link;
}

/** @param {string} id @param {string} title @param {...Content} content @return {HTMLElement} */
function section(id, title, ...content) {
  const element = el('section', el('h2', title), content);
  element.id = id;
  return element;
}

/** @param {Content} title @param {...Content} content @return {HTMLElement} */
function card(title, ...content) {
  return el('div.card', title && el('h3', title), content);
}

/** @param {...Content} content @return {HTMLElement} */
function note(...content) {
  return el('p.note', content);
}

/** @param {number} shown @param {number} count @param {string} noun @return {Content} */
function cutNote(shown, count, noun) {
  return count > shown && note(`${formatCount(shown)} of ${plural(count, noun)} are shown.`);
}

/**
 * A fold whose content is built when it is first opened.
 * @param {string} key @param {Content} summary @param {() => Content} build @return {HTMLElement}
 */
function fold(key, summary, build) {
  const details = /** @type {HTMLDetailsElement} */ (el('details', el('summary', summary)));
  const fill = () => {
    if (details.open && details.children.length === 1) details.append(el('div', build()));
  };
  details.open = choices.get(key) ?? false;
  fill();
  details.addEventListener('toggle', () => {
    choices.set(key, details.open);
    fill();
    mountPending();
  });
  return details;
}

/**
 * A control that picks one of `names`, and the content for it.
 * @param {string} key @param {string[]} names @param {(index: number) => Content} build
 * @return {{control: Content, body: HTMLElement}}
 */
function picker(key, names, build) {
  const control = el('div.picker');
  const body = el('div');
  const pick = index => {
    choices.set(key, names[index]);
    show();
    mountPending();
  };
  const show = () => {
    const chosen = Math.max(0, names.indexOf(choices.get(key)));
    body.replaceChildren(el('div', build(chosen)));
    if (names.length > 6) {
      if (!control.firstChild) control.append(menu(names, chosen, pick));
    } else if (!control.firstChild) {
      control.append(...names.map((name, i) => button(name, () => pick(i), i === chosen)));
    } else {
      [...control.children].forEach((one, i) =>
        one.setAttribute('aria-pressed', `${i === chosen}`),
      );
    }
  };
  show();
  return {control: names.length > 1 && control, body};
}

/** @param {string[]} names @param {number} chosen @param {(index: number) => void} pick */
function menu(names, chosen, pick) {
  const select = /** @type {HTMLSelectElement} */ (
    el(
      'select',
      names.map(n => el('option', n)),
    )
  );
  select.selectedIndex = chosen;
  select.addEventListener('change', () => pick(select.selectedIndex));
  return select;
}

/**
 * Columns that are empty in every row are left out.
 * @template Row @param {Row[]} rows
 * @param {[string, (row: Row) => Content, string?][]} columns Heading, cell and class.
 * @return {HTMLElement}
 */
function table(rows, columns) {
  const filled = columns
    .map(([heading, cell, kind]) => ({heading, kind, cells: rows.map(cell)}))
    .filter(column => column.cells.some(Boolean));
  const tag = (name, kind) => (kind ? `${name}.${kind}` : name);
  const head = el(
    'tr',
    filled.map(column => el(tag('th', column.kind), column.heading)),
  );
  const body = rows.map((_, i) =>
    el(
      'tr',
      filled.map(c => el(tag('td', c.kind), c.cells[i])),
    ),
  );
  return el('div.scrolls', el('table', el('thead', head), el('tbody', body)));
}

/** @param {number} share @param {string=} colour @return {HTMLElement} */
function bar(share, colour = 'var(--line-0)') {
  const width = `${100 * clamp(share || 0, 0, 1)}%`;
  return el('div.bar', styled(el('span'), {width, background: colour}));
}

/** @param {string} colour @param {string=} kind @return {HTMLElement} */
function swatch(colour, kind = 'block') {
  return styled(el(`span.swatch.${kind}`), {color: colour});
}

/**
 * A colour of the style sheet, for a canvas.
 * @param {string} name @return {string}
 */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {PointerEvent} event @param {Content} content */
function showTip(event, content) {
  hideTip();
  const tip = el('div.tip', content);
  document.body.append(tip);
  const {clientX: x, clientY: y} = event;
  const fitsRight = x + 16 + tip.offsetWidth < document.documentElement.clientWidth;
  const fitsBelow = y + 16 + tip.offsetHeight < innerHeight && event.pointerType !== 'touch';
  tip.style.left = `${Math.max(4, fitsRight ? x + 14 : x - 14 - tip.offsetWidth)}px`;
  tip.style.top = `${Math.max(4, fitsBelow ? y + 14 : y - 14 - tip.offsetHeight)}px`;
}

function hideTip() {
  document.querySelector('.tip')?.remove();
}

/** @param {HTMLElement} element @param {(event: PointerEvent) => Content} describe */
function withTip(element, describe) {
  const show = event => {
    const content = describe(event);
    content ? showTip(event, content) : hideTip();
  };
  element.addEventListener('pointermove', show);
  element.addEventListener('pointerdown', show);
  element.addEventListener('pointerleave', event => event.pointerType === 'touch' || hideTip());
  return element;
}
