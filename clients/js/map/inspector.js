import { Emitter } from "../src/core/emitter.js";
import { LoddError } from "../src/core/error.js";
import { keyOf } from "../src/core/descriptions.js";
import { byId, element, setText } from "./dom.js";
import { countItems, describe, factsOf } from "./facts.js";
import { ringsOf } from "./rings.js";
import { overrideOf, wordFor } from "./settings.js";

/** @import { Explanation, Key, Root } from "../src/protocol.js" */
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
    subject.on("roots", () => this.#followRoot());
    subject.on("change", () => void this.#refresh());
    byId("dismiss").onclick = () => this.choose(undefined);
    byId("override-label").hidden = !subject.steered;
    overrideMenu.onchange = () => void this.#override(overrideMenu.value);
  }

  get chosen() {
    return this.root && keyOf(this.root);
  }

  /** @param {Key | undefined} key */
  choose(key) {
    this.root = key === undefined ? undefined : this.#subject.copy.roots.get(key);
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

  /** A root is its path: a scene that is published again may give its id to another. */
  #followRoot() {
    const was = this.root;
    if (!was) return;
    const same = this.#subject.copy.roots.get(keyOf(was));
    this.root = same?.path === was.path ? same : this.#subject.rootAt(was.path);
    if (!this.root) this.choose(undefined);
    else if (JSON.stringify(this.root.items) !== JSON.stringify(was.items))
      this.#fillMenu(this.root);
  }

  /** Asks again, one question at a time, however often the camera moves. */
  async #refresh() {
    this.#isStale = true;
    if (this.#isAsking) return;
    this.#isAsking = true;
    while (this.#isStale && this.root) {
      this.#isStale = false;
      const { path } = this.root;
      const answer = await this.#subject.view
        .explain(path)
        .catch((/** @type {LoddError} */ it) => it);
      if (path === this.root?.path) this.#show(answer, this.root);
    }
    this.#isAsking = false;
  }

  /**
   * @param {Explanation | LoddError} answer
   * @param {Root} root
   */
  #show(answer, root) {
    const { space, eyes, steered } = this.#subject;
    const isKnown = !(answer instanceof LoddError);
    const blends = steered?.options.blend ?? false;
    showFacts(isKnown ? factsOf(root, answer, blends) : [["Unknown", answer.message]]);
    const maxError = steered && (steered.options.max_error ?? 16);
    this.rings = isKnown ? ringsOf(root, answer, space, eyes[0], maxError) : [];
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
