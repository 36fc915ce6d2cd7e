// An explanation from the daemon, in words.
import { formatMeasure } from "./dom.js";
import { isEmpty } from "./rings.js";

/** @import { Explanation, Root, Selection } from "../src/protocol.js" */
/** @import { Fields } from "./rings.js" */

/** @typedef {[name: string, text: string | false | null | undefined]} Fact left out if it has no text */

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

/** @param {Root} root */
export function countItems({ items }) {
  return typeof items === "number" ? items : items.length;
}

/**
 * @param {Root} root
 * @param {Explanation} explanation
 * @param {boolean} blends whether the view is known to give exact fractions
 * @returns {Fact[]}
 */
export function factsOf(root, explanation, blends) {
  const { selection, reported, reason, heuristic, parent } = explanation;
  const definition = heuristic?.definition;
  return [
    ["Shows", describe(root, selection)],
    ["Because", because(explanation)],
    ["Reported", !reported && reason !== "inactive" && "no: the view's options leave it out"],
    ["Domain", definition && (definition.domain ?? "every one")],
    ...metricFacts(explanation),
    ["Thresholds", definition?.thresholds?.map(formatMeasure).join(" · ")],
    ["Blends end", definition?.blend_thresholds?.map(formatMeasure).join(" · ")],
    ["Hysteresis", hysteresisFact(root, explanation, blends)],
    ["Draws", urisOf(root, selection).join(" · ")],
    ["Inside", parent],
    ["Id", root.id?.toString()],
  ];
}

/**
 * @param {Root} root
 * @param {Selection | null} selection
 */
function urisOf({ uris = [] }, selection) {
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
  if (type === "screen_error" && metric > 1e300) return [[name, "any: it is out of view"]];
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
  const { type, thresholds = [], blend_thresholds: ends = [] } = heuristic.definition;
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
  const level = Math.min(passed, countItems(root) - 1);
  if (Math.abs(level - selection) <= (blends ? 1e-3 : 0.5)) return undefined;
  const otherwise = describe(root, blends ? level : Math.round(level));
  return `holds it there; without that it would show ${otherwise}`;
}
