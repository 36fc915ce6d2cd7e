import { byId, field, setText } from "./dom.js";
import { objectionTo } from "./settings.js";

/**
 * A form of settings. Each field is taken by itself, and shows what is in force unless it is being
 * edited, so a bad entry can block nothing.
 */
export class Fields {
  #form;
  #error;
  /** @type {EventTarget | null} */
  #edited = null;

  /**
   * @param {string} id the form's
   * @param {(input: HTMLInputElement) => void} take given each entry that is in range
   * @param {() => void} redraw
   */
  constructor(id, take, redraw) {
    this.#form = byId(id, HTMLFormElement);
    this.#error = byId(`${id}-error`);
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#form.oninput = ({ target }) => (this.#edited = target);
    this.#form.addEventListener("focusout", () => {
      this.#edited = null;
      redraw();
    });
    this.#form.onchange = ({ target }) => {
      const input = /** @type {HTMLInputElement} */ (target);
      const objection = input.type === "number" && objectionTo(input.name, input.valueAsNumber);
      const label = input.labels?.[0].textContent.replace("°", "").trim();
      this.complain(objection ? `${label} ${objection}.` : "");
      if (objection) return;
      this.#edited = null;
      take(input);
      redraw();
    };
  }

  /** @param {string} message empty for none */
  complain(message) {
    setText(this.#error, message);
  }

  /** @param {Record<string, number | string | boolean>} values */
  show(values) {
    for (const [name, value] of Object.entries(values)) {
      const input = field(this.#form, name);
      if (input === this.#edited) continue;
      if (typeof value === "boolean") input.checked = value;
      else if (input.value !== String(value)) input.value = String(value);
    }
  }
}
