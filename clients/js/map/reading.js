// Roots that the view does not report are read from the scene when they are needed.
import { filled } from "../src/core/descriptions.js";

/** @import { Connection } from "../src/core/connection.js" */
/** @import { LoddError } from "../src/core/error.js" */
/** @import { FilledRoot, Heuristic, Key } from "../src/protocol.js" */

/**
 * A scene's first roots, which say where it lies before any camera has been sent.
 * @typedef {{ roots: FilledRoot[], heuristics: Map<string, Heuristic>, isWhole: boolean }} Sample
 */

export const SAMPLE_SIZE = 2000;

/**
 * @param {Connection} connection
 * @param {string} scene
 */
export async function* readPages(connection, scene) {
  const assets = new Map();
  /** @type {number | undefined} */
  let cursor;
  do {
    const page = await connection.call("scene.get", { scene, cursor });
    for (const [name, asset] of Object.entries(page.assets ?? {})) assets.set(name, asset);
    yield { ...page, roots: page.roots.map((root) => filled(root, assets)) };
    cursor = page.cursor ?? undefined;
  } while (cursor !== undefined);
}

/**
 * @param {Connection} connection
 * @param {string} scene
 */
export async function readSample(connection, scene) {
  /** @type {Sample} */
  const sample = { roots: [], heuristics: new Map(), isWhole: false };
  for await (const { roots, heuristics, cursor } of readPages(connection, scene)) {
    for (const [name, it] of Object.entries(heuristics)) sample.heuristics.set(name, it);
    if (sample.roots.push(...roots) > SAMPLE_SIZE) break;
    sample.isWhole = cursor === null;
  }
  return sample;
}

/**
 * @param {Connection} connection
 * @param {string} scene
 * @param {Key} key which need not be a valid one
 * @returns {Promise<FilledRoot | undefined>}
 */
export async function readRoot(connection, scene, key) {
  try {
    const { roots, assets = {} } = await connection.call("scene.get", { scene, roots: [key] });
    return roots[0] && filled(roots[0], new Map(Object.entries(assets)));
  } catch (error) {
    const { code } = /** @type {LoddError} */ (error);
    if (code === "not_found" || code === "bad_request") return undefined;
    throw error;
  }
}
