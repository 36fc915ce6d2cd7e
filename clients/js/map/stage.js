import { DotPainter } from "./dot-painter.js";
import {
  drawCamera,
  drawCircle,
  drawGrid,
  drawRings,
  drawScale,
  shadeFrustum,
} from "./overlays.js";
import { cssOf } from "./palette.js";
import { Viewport } from "./viewport.js";

/** @import { Key } from "../src/protocol.js" */
/** @import { Dots } from "./dots.js" */
/** @import { Ring } from "./rings.js" */
/** @import { Subject } from "./subject.js" */

const PULSE_MS = 450;
const MOST_PULSES = 200;

/** The canvas, and what is drawn on it. */
export class Stage {
  viewport = new Viewport();
  #pen;
  #painter = new DotPainter();
  /** @type {{ key: Key, start: number }[]} */
  #pulses = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} resized
   */
  constructor(canvas, resized) {
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    new ResizeObserver(() => {
      this.viewport.width = Math.max(canvas.clientWidth, 1);
      this.viewport.height = Math.max(canvas.clientHeight, 1);
      resized();
    }).observe(canvas);
  }

  /** Whether it needs another frame even if nothing changes. */
  get isAnimating() {
    return this.#pulses.length > 0;
  }

  /**
   * Marks roots that have just changed, unless there are too many to tell apart.
   * @param {ReadonlyMap<Key, unknown>} changed
   */
  pulse(changed) {
    if (this.#pulses.length + changed.size > MOST_PULSES) return;
    const start = performance.now();
    for (const key of changed.keys()) this.#pulses.push({ key, start });
  }

  /**
   * @param {Subject | undefined} subject
   * @param {Key | undefined} chosen
   * @param {Ring[]} rings
   */
  draw(subject, chosen, rings) {
    const { viewport } = this;
    const pen = this.#pen;
    const now = performance.now();
    this.#pulses = this.#pulses.filter(({ start }) => now - start < PULSE_MS);
    this.#fitPixels();
    drawGrid(pen, viewport);
    if (!subject) return;

    if (subject.camera) shadeFrustum(pen, subject.camera, viewport);
    this.#painter.paint(pen, subject.dots, viewport);
    for (const { key, start } of this.#pulses) {
      const age = (now - start) / PULSE_MS;
      pen.globalAlpha = 1 - age;
      this.#encircle(subject.dots, key, 1 + 7 * age);
    }
    pen.globalAlpha = 1;
    drawRings(pen, rings, viewport);
    if (chosen !== undefined) this.#encircle(subject.dots, chosen, 4, "#fff");
    if (subject.camera) drawCamera(pen, subject.camera, viewport);
    drawScale(pen, viewport);
  }

  /** Resizing a canvas clears it, so that waits for a frame. */
  #fitPixels() {
    const { canvas } = this.#pen;
    const width = Math.round(this.viewport.width * devicePixelRatio);
    const height = Math.round(this.viewport.height * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  }

  /**
   * @param {Dots} dots
   * @param {Key} key
   * @param {number} gap
   * @param {string} [colour] the dot's own by default
   */
  #encircle(dots, key, gap, colour) {
    const slot = dots.slotOf(key);
    if (slot === undefined) return;
    const centre = this.viewport.toPixel({ east: dots.east[slot], north: dots.north[slot] });
    const stroke = colour ?? cssOf(dots.pixel[slot]);
    drawCircle(this.#pen, centre, this.#painter.radius + gap, { stroke, width: 1.5 });
  }
}
