import { byId, element, setText } from "./dom.js";
import { Fields } from "./fields.js";
import { domainsIn } from "./settings.js";

/** @import { Options } from "./settings.js" */

/** The options of the map's own view, with the scene's domains to choose from. */
export class OptionsForm {
  #fields;
  #choose;
  /** @type {string[]} */
  #chosen = [];
  /** @type {Map<string, HTMLButtonElement>} */
  #buttons = new Map();

  /**
   * @param {(options: Partial<Options>) => void} choose
   * @param {() => void} redraw
   */
  constructor(choose, redraw) {
    this.#choose = choose;
    this.#fields = new Fields(
      "options",
      (input) => choose({ [input.name]: valueOf(input) }),
      redraw,
    );
  }

  /** @param {string} message empty for none */
  complain(message) {
    this.#fields.complain(message);
  }

  /**
   * @param {Options} options
   * @param {string[]} offered the scene's domains
   * @param {boolean} isWatching
   */
  show(options, offered, isWatching) {
    byId("options").hidden = isWatching;
    this.#chosen = options.domains;
    this.#fields.show({ ...options, domains: options.domains.join(", ") });
    this.#offer(offered);
    for (const [domain, button] of this.#buttons) {
      button.setAttribute("aria-pressed", String(this.#chosen.includes(domain)));
    }
    setText(byId("domains-note"), noteOn(options.domains, offered));
  }

  /** @param {string[]} domains */
  #offer(domains) {
    if (String(domains) === String([...this.#buttons.keys()])) return;
    this.#buttons = new Map(domains.map((domain) => [domain, this.#toggleFor(domain)]));
    byId("domains").replaceChildren(...this.#buttons.values());
  }

  /** @param {string} domain */
  #toggleFor(domain) {
    const button = Object.assign(element("button", domain), { type: "button" });
    button.onclick = () => {
      // Those that the scene lacks go, so that one click mends a slip.
      const others = this.#chosen.filter((it) => it !== domain && this.#buttons.has(it));
      this.#choose({ domains: this.#chosen.includes(domain) ? others : [...others, domain] });
    };
    return button;
  }
}

/** @param {HTMLInputElement} input */
function valueOf({ type, checked, value, valueAsNumber }) {
  return type === "checkbox" ? checked : type === "number" ? valueAsNumber : domainsIn(value);
}

/**
 * A scene that names no domain is the same in all of them, and needs no note.
 * @param {string[]} chosen
 * @param {string[]} offered
 */
function noteOn(chosen, offered) {
  if (offered.length === 0) return "";
  if (chosen.length === 0) return "No domain is chosen. This scene has:";
  const unknown = chosen.filter((domain) => !offered.includes(domain));
  if (unknown.length === 0) return "";
  return `This scene has no domain ${unknown.map((it) => `“${it}”`).join(" or ")}. It has:`;
}
