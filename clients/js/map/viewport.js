import { roundTo } from "./space.js";

/** @import { Box } from "./layout.js" */
/** @import { Place } from "./space.js" */

/** @typedef {{ x: number, y: number }} Pixel in CSS pixels, from the canvas's top left */
/** @typedef {Place & { span: number }} Frame a centre, and the length of the shorter side */

const FILLED_SHARE = 0.86;
const [LEAST_SCALE, MOST_SCALE] = [1e-13, 1e6];

/** Which part of the map the canvas shows. */
export class Viewport {
  width = 1;
  height = 1;
  /** @type {Place} */
  centre = { east: 0, north: 0 };
  /** Pixels to a unit of the scene. */
  scale = 1;

  /**
   * What it shows, to within a pixel, whatever the size of the canvas.
   * @returns {Frame}
   */
  get frame() {
    const round = (/** @type {number} */ value) => roundTo(value, 1 / this.scale);
    const span = Math.min(this.width, this.height) / this.scale;
    return { east: round(this.centre.east), north: round(this.centre.north), span: round(span) };
  }

  /** @param {Partial<Frame>} frame */
  show({ east = this.centre.east, north = this.centre.north, span }) {
    this.centre = { east, north };
    if (span) this.#setScale(Math.min(this.width, this.height) / span);
  }

  /**
   * @param {Place} place
   * @returns {Pixel}
   */
  toPixel({ east, north }) {
    return {
      x: this.width / 2 + (east - this.centre.east) * this.scale,
      y: this.height / 2 - (north - this.centre.north) * this.scale,
    };
  }

  /**
   * @param {Pixel} pixel
   * @returns {Place}
   */
  toPlace({ x, y }) {
    return {
      east: this.centre.east + (x - this.width / 2) / this.scale,
      north: this.centre.north - (y - this.height / 2) / this.scale,
    };
  }

  /**
   * @param {Pixel} pixel
   * @param {number} margin
   */
  shows({ x, y }, margin) {
    return Math.min(x, y, this.width - x, this.height - y) >= margin;
  }

  /**
   * The nearest pixel that it shows.
   * @param {Pixel} pixel
   * @param {number} margin
   */
  clamp({ x, y }, margin) {
    return {
      x: Math.max(Math.min(x, this.width - margin), margin),
      y: Math.max(Math.min(y, this.height - margin), margin),
    };
  }

  /**
   * @param {number} right in pixels
   * @param {number} down
   */
  pan(right, down) {
    this.centre = this.toPlace({ x: this.width / 2 + right, y: this.height / 2 + down });
  }

  /** @param {Box} box */
  fit({ centre, width, height }) {
    this.centre = centre;
    this.#setScale(FILLED_SHARE * Math.min(this.width / width, this.height / height));
  }

  /**
   * Pans so that `place` lies at `pixel`.
   * @param {Place} place
   * @param {Pixel} pixel
   */
  pin(place, pixel) {
    const there = this.toPlace(pixel);
    this.centre = {
      east: this.centre.east + place.east - there.east,
      north: this.centre.north + place.north - there.north,
    };
  }

  /**
   * @param {number} factor
   * @param {Pixel} [pixel] that stays where it is
   */
  zoom(factor, pixel = this.toPixel(this.centre)) {
    const place = this.toPlace(pixel);
    this.#setScale(this.scale * factor);
    this.pin(place, pixel);
  }

  /** @param {number} scale */
  #setScale(scale) {
    this.scale = Math.min(Math.max(scale, LEAST_SCALE), MOST_SCALE);
  }
}
