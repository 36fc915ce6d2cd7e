/** @import { Selection } from "../src/protocol.js" */

/** @typedef {[red: number, green: number, blue: number]} Rgb */

/**
 * The rows of the legend. Where roots overlap, the earlier row is drawn on top.
 * @type {{ label: string, rgb: Rgb }[]}
 */
export const GROUPS = [
  { label: "Item 0", rgb: [255, 216, 77] },
  { label: "Item 1", rgb: [255, 122, 89] },
  { label: "Item 2", rgb: [190, 104, 232] },
  { label: "Item 3", rgb: [66, 124, 224] },
  { label: "Item 4", rgb: [38, 166, 170] },
  { label: "Item 5", rgb: [98, 160, 84] },
  { label: "Item 6 and up", rgb: [150, 126, 96] },
  { label: "All items", rgb: [255, 255, 255] },
  { label: "No item", rgb: [140, 150, 168] },
  { label: "Inactive or left out", rgb: [50, 60, 78] },
];
const [LAST_ITEM, ALL, NONE, UNREPORTED] = [6, 7, 8, 9];

/** @param {Selection | undefined} selection */
export function groupOf(selection) {
  if (typeof selection === "number") return Math.min(Math.round(selection), LAST_ITEM);
  return selection === "all" ? ALL : selection === "none" ? NONE : UNREPORTED;
}

const bytes = new Uint8Array([0, 0, 0, 255]);
const pixel = new Uint32Array(bytes.buffer);

/**
 * A selection's colour as it lies in ImageData. A blend mixes those of its two items.
 * @param {Selection | undefined} selection
 */
export function pixelOf(selection) {
  const share = typeof selection === "number" ? selection % 1 : 0;
  const from = GROUPS[groupOf(share ? Math.floor(Number(selection)) : selection)].rgb;
  const to = GROUPS[groupOf(share ? Math.ceil(Number(selection)) : selection)].rgb;
  for (let i = 0; i < 3; i++) bytes[i] = from[i] + (to[i] - from[i]) * share;
  return pixel[0];
}

/** @param {number} colour from pixelOf() */
export function cssOf(colour) {
  pixel[0] = colour;
  return `rgb(${bytes[0]} ${bytes[1]} ${bytes[2]})`;
}
