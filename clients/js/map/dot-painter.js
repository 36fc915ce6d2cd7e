import { cssOf } from "./palette.js";

/** @import { Dots } from "./dots.js" */
/** @import { Viewport } from "./viewport.js" */

/** Up to this many in sight are drawn as discs. More go straight into an image's pixels. */
const MOST_DISCS = 4000;
const MARGIN = 8;

/** Draws any number of dots, the most detailed on top. */
export class DotPainter {
  #slots = new Uint32Array();
  #sheet = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  #image = new ImageData(1, 1);

  /** Of the dots last drawn, in pixels. */
  radius = 1;

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Dots} dots
   * @param {Viewport} viewport
   */
  paint(pen, dots, viewport) {
    const slots = this.#inSight(dots, viewport);
    const spacing = Math.sqrt((viewport.width * viewport.height) / (slots.length + 1));
    this.radius = Math.min(Math.max(spacing / 6, 1), 7);
    if (slots.length <= MOST_DISCS) this.#paintDiscs(pen, dots, viewport, slots);
    else this.#paintPixels(pen, dots, viewport, slots);
  }

  /**
   * The slots in sight, last group first, by a counting sort.
   * @param {Dots} dots
   * @param {Viewport} viewport
   */
  #inSight({ east, north, group, counts }, viewport) {
    if (this.#slots.length < east.length) this.#slots = new Uint32Array(2 * east.length);
    const slots = this.#slots;
    const low = viewport.toPlace({ x: -MARGIN, y: viewport.height + MARGIN });
    const high = viewport.toPlace({ x: viewport.width + MARGIN, y: -MARGIN });
    let start = east.length;
    const starts = counts.map((count) => (start -= count));
    const ends = [...starts];
    for (let slot = 0; slot < east.length; slot++) {
      if (east[slot] < low.east || east[slot] > high.east) continue;
      if (north[slot] < low.north || north[slot] > high.north) continue;
      slots[ends[group[slot]]++] = slot;
    }
    let count = 0;
    for (let each = counts.length - 1; each >= 0; each--) {
      slots.copyWithin(count, starts[each], ends[each]);
      count += ends[each] - starts[each];
    }
    return slots.subarray(0, count);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Dots} dots
   * @param {Viewport} viewport
   * @param {Uint32Array} slots
   */
  #paintDiscs(pen, { east, north, pixel }, viewport, slots) {
    let colour;
    for (const slot of slots) {
      if (pixel[slot] !== colour) pen.fillStyle = cssOf((colour = pixel[slot]));
      const { x, y } = viewport.toPixel({ east: east[slot], north: north[slot] });
      pen.beginPath();
      pen.arc(x, y, this.radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Dots} dots
   * @param {Viewport} viewport
   * @param {Uint32Array} slots
   */
  #paintPixels(pen, { east, north, pixel }, viewport, slots) {
    const { width, height, scale } = viewport;
    if (this.#image.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      Object.assign(this.#sheet.canvas, { width, height });
    }
    const pixels = new Uint32Array(this.#image.data.buffer).fill(0);
    const side = Math.round(1.7 * this.radius);
    const corner = viewport.toPlace({ x: side / 2 - 0.5, y: side / 2 - 0.5 });
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at];
      const left = Math.floor((east[slot] - corner.east) * scale);
      const top = Math.floor((corner.north - north[slot]) * scale);
      const right = Math.min(left + side, width);
      const bottom = Math.min(top + side, height);
      for (let y = Math.max(top, 0); y < bottom; y++) {
        for (let x = Math.max(left, 0); x < right; x++) pixels[y * width + x] = pixel[slot];
      }
    }
    this.#sheet.putImageData(this.#image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.#sheet.canvas, 0, 0);
  }
}
