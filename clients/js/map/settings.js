// What the visitor can set, in a form or in the address.

/** @import { Override, ViewOptions } from "../src/protocol.js" */

/** @typedef {Record<typeof CAMERA_FIELDS[number], number>} CameraFields */
/** @typedef {Record<typeof WIDTHS[number], number> & { domains: string[], blend: boolean, max_error: number, sparse?: boolean }} Options */

export const CAMERA_FIELDS = /** @type {const} */ (["x", "y", "z", "heading", "fov", "bias"]);
export const WIDTHS = /** @type {const} */ (["distance", "screen_size", "relative"]);

/** The largest coordinate that the daemon takes. */
export const FARTHEST = 1e15;

/** @type {Options} */
export const DEFAULT_OPTIONS = {
  domains: ["imaging"],
  distance: 0,
  screen_size: 0,
  relative: 0,
  blend: false,
  max_error: 16,
};

/** @type {Record<string, [least: number, most: number] | undefined>} */
const RANGES = {
  fov: [1, 179],
  bias: [0.001, 1e6],
  distance: [0, FARTHEST],
  screen_size: [0, FARTHEST],
  relative: [0, 0.999],
  max_error: [0.001, 1e6],
  span: [1e-9, 10 * FARTHEST],
};

/**
 * Why a setting cannot have this number, if it cannot.
 * @param {string} name
 * @param {number} value
 */
export function objectionTo(name, value) {
  const [least, most] = RANGES[name] ?? [-FARTHEST, FARTHEST];
  if (value >= least && value <= most) return undefined;
  const short = (/** @type {number} */ limit) =>
    Math.abs(limit) < 1e6 ? limit : limit.toExponential().replace("+", "");
  return `must be a number from ${short(least)} to ${short(most)}`;
}

/** @param {string} text */
export function domainsIn(text) {
  return [...new Set(text.split(/[\s,]+/).filter(Boolean))];
}

/**
 * @param {Options} options
 * @returns {ViewOptions}
 */
export function viewOptionsOf({ domains, blend, max_error, sparse, ...hysteresis }) {
  return { domains, blend, max_error, sparse, hysteresis };
}

/**
 * An override as one word: its mode, or for `indexedLOD` its index.
 * @param {Override} override
 */
export function wordFor(override) {
  return override.mode === "indexedLOD" ? String(override.index ?? 0) : override.mode;
}

/**
 * @param {string} word from `wordFor`
 * @returns {Override | null}
 */
export function overrideOf(word) {
  if (word === "noLOD" || word === "allLOD" || word === "noOverride") return { mode: word };
  return /^\d{1,9}$/.test(word) ? { mode: "indexedLOD", index: Number(word) } : null;
}
