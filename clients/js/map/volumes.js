// The volumes that `screen_error` heuristics measure to, such as tiles', from above.
import { hullOf } from "./eyes.js";
import { cornersOf, isEmpty, outlineAround, scaleOf } from "./rings.js";

/** @import { Heuristic, Root } from "../src/protocol.js" */
/** @import { Fields } from "./rings.js" */
/** @import { Place, Space } from "./space.js" */

/**
 * Empty for a root with no such volume.
 * @param {Root} root
 * @param {ReadonlyMap<string, Heuristic>} named
 * @param {Space} space
 * @returns {Place[]}
 */
export function volumeOf(root, named, space) {
  const definitions = root.heuristics?.map((it) => (typeof it === "string" ? named.get(it) : it));
  const found = definitions?.find((it) => it?.type === "screen_error");
  if (!found) return [];
  const { extent, center, radius = 0 } = /** @type {Fields} */ (found);
  const local = extent && !isEmpty(extent) ? cornersOf(extent) : [center];
  const corners = local.map((corner) => space.locate(root, corner));
  return outlineAround(corners, radius * scaleOf(root), undefined) ?? hullOf(corners);
}
