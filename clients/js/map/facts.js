// An explanation from the daemon, in words.
import { formatMeasure } from "./dom.js";
import { countItems, isEmpty } from "./rings.js";

/** @import { Explanation, FilledRoot, Heuristic, Root, Selection, ViewOptions } from "../src/protocol.js" */
/** @import { Fields } from "./rings.js" */

/** @typedef {[name: string, text: string | false | null | undefined]} Fact left out if it has no text */

/** The metric that a `screen_error` has then. */
const OUT_OF_VIEW = 1e300;

/**
 * `power` is that to which the bias is raised before it multiplies the metric.
 * @type {Map<string, { name: string, power: number }>}
 */
const METRICS = new Map([
  ["distance", { name: "Distance", power: -1 }],
  ["screen_size", { name: "Screen size", power: 2 }],
  ["screen_error", { name: "Error allowed", power: -1 }],
  ["signal", { name: "Signal", power: 0 }],
]);

/**
 * @param {Root} root
 * @param {Selection | null} selection
 * @returns {string}
 */
export function describe({ items }, selection) {
  if (typeof selection !== "number") return selection === "all" ? "all items" : "no item";
  const shown = [...new Set([Math.floor(selection), Math.ceil(selection)])];
  const names = typeof items === "number" ? "" : ` (${shown.map((at) => items[at]).join(" → ")})`;
  return `item ${formatMeasure(selection)}${names}`;
}

/**
 * @param {FilledRoot} root
 * @param {Explanation} explanation
 * @param {ViewOptions} [options] the view's, if they are known
 * @returns {Fact[]}
 */
export function factsOf(root, explanation, options) {
  const { selection, reported, reason, heuristic, parent } = explanation;
  const fade = fadeOf(root, explanation);
  const shown = fade > 0 ? Math.floor(Number(selection)) : selection;
  const definition = heuristic?.definition;
  return [
    [
      "Shows",
      describe(root, shown) + (fade > 0 ? `, ${formatMeasure(100 * fade)}% faded out` : ""),
    ],
    ["Because", because(explanation)],
    ["Reported", !reported && reason !== "inactive" && "no: the view's options leave it out"],
    ["Domain", definition && (definition.domain ?? "every one")],
    ...metricFacts(explanation),
    ["Thresholds", definition?.thresholds?.map(formatMeasure).join(" · ")],
    ["Blends end", definition?.blend_thresholds?.map(formatMeasure).join(" · ")],
    ["On screen", errorsOnScreen(explanation, options?.max_error)],
    ["Vanishes", definition && whenItVanishes(definition)],
    explanation.from_leftover
      ? ["Budget", "what the bias leaves pays for this item"]
      : ["Hysteresis", hysteresisFact(root, explanation, options?.blend ?? false)],
    ["Draws", urisOf(root, shown).join(" · ")],
    ["Asset", root.asset],
    ["Inside", parent],
    ["Id", root.id?.toString()],
  ];
}

/**
 * The last level that a heuristic can select.
 * @param {Root} root
 * @param {Heuristic} definition
 */
function lastLevelOf(root, { vanish, thresholds = [] }) {
  return Math.min(countItems(root), thresholds.length + (vanish ? 0 : 1)) - 1;
}

/**
 * How far a root has faded out, from 0 to 1.
 * @param {Root} root
 * @param {Explanation} explanation
 */
function fadeOf(root, { heuristic, selection }) {
  if (!heuristic?.definition.vanish || typeof selection !== "number") return 0;
  return Math.max(selection - lastLevelOf(root, heuristic.definition), 0);
}

/** @param {Heuristic} definition */
function whenItVanishes(definition) {
  const { vanish, outside } = /** @type {Fields} */ (definition);
  const cases = [vanish && "past the last threshold", outside === "none" && "out of view"];
  return cases.filter(Boolean).join(", and ");
}

/**
 * What each threshold's geometric error covers. The metric is the error that covers `maxError`.
 * @param {Explanation} explanation
 * @param {number | undefined} maxError
 */
function errorsOnScreen({ heuristic, metric }, maxError) {
  const { type, thresholds = [] } = heuristic?.definition ?? {};
  if (type !== "screen_error" || !maxError || thresholds.length === 0) return undefined;
  if (metric === undefined || metric >= OUT_OF_VIEW) return undefined;
  if (metric === 0) return "any error is too much from inside its volume";
  const pixels = thresholds.map((error) => formatMeasure((error / metric) * maxError));
  return `${pixels.join(" · ")} pixels of error, where ${formatMeasure(maxError)} are allowed`;
}

/**
 * @param {Root} root
 * @param {Selection | null} selection
 */
export function urisOf({ uris = [] }, selection) {
  const shown = uris.filter(
    (_, at) =>
      selection === "all" || (typeof selection === "number" && Math.abs(at - selection) < 1),
  );
  return [...new Set(shown.flatMap((each) => each ?? []))];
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
  return "none of its heuristics applies to this view's domains and camera, so it takes its default";
}

/**
 * The metric as measured, and then as the bias makes it.
 * @param {Explanation} explanation
 * @returns {Fact[]}
 */
function metricFacts({ heuristic, metric, bias }) {
  if (!heuristic || metric === undefined) return [];
  const { type, extent } = /** @type {Fields} */ (heuristic.definition);
  const { name, power } = METRICS.get(type) ?? { name: "Metric", power: undefined };
  if (type === "screen_size" && metric === 0) {
    const hasNoSize = extent && (isEmpty(extent) || String(extent[0]) === String(extent[1]));
    return [[name, hasNoSize ? "0: its extent is empty" : "0: it is out of view"]];
  }
  if (type === "screen_error" && metric >= OUT_OF_VIEW) return [[name, "any: it is out of view"]];
  const effect = power === undefined ? "" : ` makes that ${formatMeasure(metric)}`;
  return [
    [name, formatMeasure(metric / bias ** (power ?? 0))],
    ["Bias", bias !== 1 && power !== 0 && formatMeasure(bias) + effect],
  ];
}

/**
 * Only hysteresis lets a selection differ from where the metric lies among the thresholds.
 * @param {Root} root
 * @param {Explanation} explanation
 * @param {boolean} blends
 */
function hysteresisFact(root, { heuristic, metric, selection }, blends) {
  if (!heuristic || metric === undefined || typeof selection !== "number") return undefined;
  const { type, thresholds = [], blend_thresholds: ends = [], vanish } = heuristic.definition;
  if (!METRICS.has(type)) return undefined;
  const sign = type === "screen_size" ? -1 : 1;
  const value = type === "screen_size" ? -Math.fround(metric) : metric;
  const passed = thresholds.reduce((sum, threshold, at) => {
    const start = sign * threshold;
    const end = Math.min(
      sign * (ends[at] ?? threshold),
      sign * (thresholds[at + 1] ?? sign * Infinity),
    );
    return sum + (value < start ? 0 : value >= end ? 1 : (value - start) / (end - start));
  }, 0);
  // The last band of a root that vanishes follows its last level, however many thresholds it has.
  const fade = vanish ? Math.max(passed - (thresholds.length - 1), 0) : 0;
  const level = Math.min(passed, lastLevelOf(root, heuristic.definition)) + fade;
  if (Math.abs(level - selection) <= (blends ? 1e-3 : 0.5)) return undefined;
  const visible = blends ? level - fade : Math.round(level - fade);
  const otherwise = describe(root, fade >= (blends ? 1 : 0.5) ? "none" : visible);
  return `holds it there; without that it would show ${otherwise}`;
}
