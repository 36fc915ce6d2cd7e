import { Emitter } from "../src/core/emitter.js";
import { LoddError } from "../src/core/error.js";
import { keyOf } from "../src/core/descriptions.js";
import { byId, element, setText } from "./dom.js";
import { describe, factsOf } from "./facts.js";
import { countItems, ringsOf } from "./rings.js";
import { overrideOf, wordFor } from "./settings.js";

/** @import { Explanation, Root } from "../src/protocol.js" */
/** @import { Fact } from "./facts.js" */
/** @import { Ring } from "./rings.js" */
/** @import { Subject } from "./subject.js" */

const panel = byId("inspector");
const overrideMenu = byId("override", HTMLSelectElement);
const MOST_MENU_ITEMS = 256;

/**
 * The panel that says why a root shows what it does. `opened` comes once for each choice, when the
 * panel has its full size.
 * @extends {Emitter<{ change: undefined, opened: Root }>}
 */
export class Inspector extends Emitter {
  #subject;
  #isAsking = false;
  #isStale = false;
  #isOpening = false;
  /** @type {Root | undefined} */
  root;
  /** @type {Ring[]} */
  rings = [];

  /** @param {Subject} subject */
  constructor(subject) {
    super();
    this.#subject = subject;
    subject.on("change", () => void this.#refresh());
    byId("dismiss").onclick = () => this.choose(undefined);
    byId("override-label").hidden = !subject.steered;
    overrideMenu.onchange = () => void this.#override(overrideMenu.value);
  }

  get chosen() {
    return this.root && keyOf(this.root);
  }

  /** @param {Root | undefined} root */
  choose(root) {
    this.root = root;
    this.rings = [];
    this.#isOpening = true;
    if (!this.root && panel.contains(document.activeElement)) byId("map").focus();
    panel.hidden = !this.root;
    this.emit("change", undefined);
    if (!this.root) return;
    setText(byId("root-path"), this.root.path);
    showFacts([]);
    this.#fillMenu(this.root);
    void this.#refresh();
  }

  /** Asks again, one question at a time, however often the camera moves. */
  async #refresh() {
    this.#isStale = true;
    if (this.#isAsking) return;
    this.#isAsking = true;
    while (this.#isStale && this.root) {
      this.#isStale = false;
      await this.#ask(this.root);
    }
    this.#isAsking = false;
  }

  /**
   * A root is its path: a scene that is published again may give its id to another.
   * @param {Root} was
   */
  async #ask(was) {
    const { path } = was;
    // While there is no link, or no scene, only this one waits.
    const explained = this.#subject.view.explain(path).catch((/** @type {LoddError} */ it) => it);
    const root = await this.#subject.readRoot(path).catch(() => was);
    const answer = root && (await explained);
    if (path !== this.root?.path) return;
    if (!root || !answer) return this.choose(undefined);
    this.root = root;
    if (JSON.stringify(root.items) !== JSON.stringify(was.items)) this.#fillMenu(root);
    this.#show(answer, root);
  }

  /**
   * @param {Explanation | LoddError} answer
   * @param {Root} root
   */
  #show(answer, root) {
    const { space, eyes, steered } = this.#subject;
    const isKnown = !(answer instanceof LoddError);
    showFacts(isKnown ? factsOf(root, answer, steered?.options) : [["Unknown", answer.message]]);
    this.rings = isKnown ? ringsOf(root, answer, space, eyes[0], steered?.options.max_error) : [];
    if (this.#isOpening) {
      this.#isOpening = false;
      panel.scrollIntoView({ block: "nearest" });
      this.emit("opened", root);
    }
    this.emit("change", undefined);
  }

  /**
   * It shows the view's own override, which `explain` names only where that decides.
   * @param {Root} root
   */
  #fillMenu(root) {
    const override = this.#subject.steered?.overrides.get(root.path);
    const word = override ? wordFor(override) : "";
    const items = Array.from(
      { length: Math.min(countItems(root), MOST_MENU_ITEMS) },
      (_, at) => at,
    );
    const choices = new Map([
      ["", "None"],
      ...items.map((at) => /** @type {const} */ ([String(at), `Show ${describe(root, at)}`])),
      ["allLOD", "Show all items"],
      ["noLOD", "Show no item"],
      ["noOverride", "Ignore other overrides"],
    ]);
    if (!choices.has(word)) choices.set(word, `Show item ${word}`);
    overrideMenu.replaceChildren(...[...choices].map(([value, text]) => new Option(text, value)));
    overrideMenu.value = word;
  }

  /** @param {string} word */
  async #override(word) {
    const { root } = this;
    if (!root) return;
    try {
      await this.#subject.steered?.override({ [root.path]: overrideOf(word) });
      await this.#refresh();
    } catch (error) {
      if (root.path !== this.root?.path) return;
      showFacts([["Refused", /** @type {LoddError} */ (error).message]]);
      this.#fillMenu(root);
    }
  }
}

let factsShown = "";

/**
 * Leaves equal facts alone, so that their text can be selected.
 * @param {Fact[]} facts
 */
function showFacts(facts) {
  if (factsShown === (factsShown = JSON.stringify(facts))) return;
  byId("explanation").replaceChildren(
    ...facts.flatMap(([name, text]) => (text ? [element("dt", name), element("dd", text)] : [])),
  );
}
