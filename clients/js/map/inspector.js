import { LoddError } from "../src/core/error.js";
import { byId, element, formatMeasure } from "./dom.js";
import { ringsOf } from "./rings.js";

/** @import { Explanation, Key, Override, Root, Selection } from "../src/protocol.js" */
/** @import { Ring } from "./rings.js" */
/** @import { Subject } from "./subject.js" */

const panel = byId("inspector");
const facts = byId("explanation");
const overrideMenu = byId("override", HTMLSelectElement);
const MOST_MENU_ITEMS = 256;

/** The panel that says why a root shows what it does. */
export class Inspector {
  #subject;
  #redraw;
  #isAsking = false;
  #isStale = false;
  /** @type {Key | undefined} */
  chosen;
  /** @type {Ring[]} */
  rings = [];

  /**
   * @param {Subject} subject
   * @param {() => void} redraw
   */
  constructor(subject, redraw) {
    this.#subject = subject;
    this.#redraw = redraw;
    subject.on("change", () => void this.refresh());
    byId("dismiss").onclick = () => this.choose(undefined);
    byId("override-label").hidden = !subject.steered;
    overrideMenu.onchange = () => void this.#override(overrideMenu.value);
    this.choose(undefined);
  }

  /** @param {Key | undefined} key */
  choose(key) {
    const root = key === undefined ? undefined : this.#subject.copy.roots.get(key);
    this.chosen = root && key;
    this.rings = [];
    panel.hidden = !root;
    this.#redraw();
    if (!root) return;
    byId("root-path").textContent = root.path;
    facts.replaceChildren();
    overrideMenu.replaceChildren(...overrideChoices(root));
    void this.refresh();
  }

  /** Asks again, one question at a time, however often the camera moves. */
  async refresh() {
    this.#isStale = true;
    if (this.#isAsking) return;
    this.#isAsking = true;
    while (this.#isStale && this.chosen !== undefined) {
      this.#isStale = false;
      const key = this.chosen;
      const answer = await this.#subject.view
        .explain(key)
        .catch((/** @type {LoddError} */ it) => it);
      if (key === this.chosen) this.#show(answer, this.#subject.copy.roots.get(key));
    }
    this.#isAsking = false;
  }

  /**
   * @param {Explanation | LoddError} answer
   * @param {Root | undefined} root
   */
  #show(answer, root) {
    if (!root) return this.choose(undefined);
    if (answer instanceof LoddError) return showFacts([["Unknown", answer.message]]);
    const { space, camera } = this.#subject;
    showFacts(factsOf(root, answer));
    this.rings = ringsOf(root, answer, space, camera);
    const { override } = answer;
    if (override?.from === "view" && override.path === root.path) {
      overrideMenu.value = override.mode === "indexedLOD" ? String(override.index) : override.mode;
    }
    this.#redraw();
  }

  /** @param {string} choice */
  async #override(choice) {
    const { copy, steered } = this.#subject;
    const root = this.chosen === undefined ? undefined : copy.roots.get(this.chosen);
    if (!root) return;
    try {
      await steered?.override({ [root.path]: overrideOf(choice) });
      await this.refresh();
    } catch (error) {
      showFacts([["Refused", /** @type {LoddError} */ (error).message]]);
    }
  }
}

/**
 * @param {string} choice
 * @returns {Override | null}
 */
function overrideOf(choice) {
  if (choice === "noLOD" || choice === "allLOD" || choice === "noOverride") return { mode: choice };
  return choice === "" ? null : { mode: "indexedLOD", index: Number(choice) };
}

/** @param {Root} root */
function overrideChoices(root) {
  const count = typeof root.items === "number" ? root.items : root.items.length;
  return [
    new Option("None", ""),
    ...Array.from(
      { length: Math.min(count, MOST_MENU_ITEMS) },
      (_, item) => new Option(`Show ${describe(root, item)}`, String(item)),
    ),
    new Option("Show all items", "allLOD"),
    new Option("Show no item", "noLOD"),
    new Option("Ignore other overrides", "noOverride"),
  ];
}

/**
 * @param {Root} root
 * @param {Selection | null} selection
 * @returns {string}
 */
function describe({ items }, selection) {
  if (typeof selection !== "number") return selection === "all" ? "all items" : "no item";
  const shown = [...new Set([Math.floor(selection), Math.ceil(selection)])];
  const names = typeof items === "number" ? "" : ` (${shown.map((at) => items[at]).join(" → ")})`;
  return `item ${formatMeasure(selection)}${names}`;
}

/**
 * @param {Root} root
 * @param {Explanation} explanation
 * @returns {[string, string | false | null | undefined][]}
 */
function factsOf(root, explanation) {
  const { selection, reported, reason, heuristic, metric, bias, parent } = explanation;
  const definition = heuristic?.definition;
  return [
    ["Shows", describe(root, selection)],
    ["Because", because(explanation)],
    ["Reported", !reported && reason !== "inactive" && "no: the view's options leave it out"],
    ["Domain", definition && (definition.domain ?? "every one")],
    [metricName(definition?.type), metric !== undefined && formatMeasure(metric)],
    ["Thresholds", definition?.thresholds?.map(formatMeasure).join(" · ")],
    ["Blends end", definition?.blend_thresholds?.map(formatMeasure).join(" · ")],
    ["Bias", bias !== 1 && formatMeasure(bias)],
    ["Inside", parent],
    ["Id", root.id?.toString()],
  ];
}

/** @param {string | undefined} type */
function metricName(type) {
  return type === "distance" ? "Distance" : type === "screen_size" ? "Screen size" : "Metric";
}

/** @param {Explanation} explanation */
function because({ reason, heuristic, override }) {
  if (override) return `the ${override.from} has the override ${override.mode} at ${override.path}`;
  if (heuristic) {
    const name = heuristic.name === null ? `number ${heuristic.index}` : `“${heuristic.name}”`;
    return `its ${heuristic.definition.type} heuristic ${name} decides`;
  }
  if (reason === "inactive") return "its parent does not show the item that it lies in";
  if (reason === "no_items") return "it has no items";
  return "no heuristic applies, so it takes its default";
}

/** @param {[string, string | false | null | undefined][]} rows those with no text are left out */
function showFacts(rows) {
  facts.replaceChildren(
    ...rows.flatMap(([name, text]) => (text ? [element("dt", name), element("dd", text)] : [])),
  );
}
