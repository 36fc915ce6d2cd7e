// Text from a scene reaches the page only as text: nothing here or elsewhere parses HTML.

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {Kind} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {...(Node | string)} children
 */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export function field(form, name) {
  return /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
}

/**
 * Leaves equal text alone, or a screen reader would announce it with every frame.
 * @param {HTMLElement} holder
 * @param {string} text
 */
export function setText(holder, text) {
  if (holder.textContent !== text) holder.textContent = text;
}

const counts = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const measures = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/** @param {number} count */
export function formatCount(count) {
  return counts.format(count);
}

/** @param {number} measure */
export function formatMeasure(measure) {
  return measure > 1e15 ? "∞" : measures.format(measure + 0); // -0 + 0 is 0
}
