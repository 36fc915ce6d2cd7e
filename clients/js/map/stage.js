import { DotPainter } from "./dot-painter.js";
import {
  drawCircle,
  drawEye,
  drawGrid,
  drawRings,
  drawScale,
  drawVolume,
  shadeFrustum,
} from "./overlays.js";
import { cssOf } from "./palette.js";
import { Viewport } from "./viewport.js";

/** @import { Key, Root } from "../src/protocol.js" */
/** @import { Dots } from "./dots.js" */
/** @import { Ring } from "./rings.js" */
/** @import { Place } from "./space.js" */
/** @import { Subject } from "./subject.js" */

const PULSE_MS = 450;
const MOST_PULSES = 200;
const MARGIN = 20;

/** The canvas, and what is drawn on it. */
export class Stage {
  viewport = new Viewport();
  #pen;
  #panel;
  #painter = new DotPainter();
  /** @type {{ key: Key, start: number }[]} */
  #pulses = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement} panel which may lie over it
   * @param {() => void} resized
   */
  constructor(canvas, panel, resized) {
    this.#panel = panel;
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    new ResizeObserver(() => {
      this.#measure();
      resized();
    }).observe(canvas);
    // A tab that opens in the background is told of no size until it is shown.
    this.#measure();
  }

  /**
   * Pans as little as it takes to show a place, clear of the panel.
   * @param {Place} place
   * @param {number} [margin] in pixels
   */
  keepInSight(place, margin = MARGIN) {
    const { viewport } = this;
    const [map, panel] = [this.#pen.canvas, this.#panel].map((it) => it.getBoundingClientRect());
    const { x, y } = viewport.clamp(viewport.toPixel(place), margin);
    const left = panel.left - map.left - margin;
    const isCovered = left > 0 && x > left && y < panel.bottom - map.top + margin;
    viewport.pin(place, { x: isCovered ? left : x, y });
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
   * @param {Root | undefined} chosen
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

    const { eyes } = subject;
    for (const eye of eyes) shadeFrustum(pen, eye, viewport);
    for (const { key, outline } of subject.volumes()) {
      const slot = subject.dots.slotOf(key);
      if (slot !== undefined) drawVolume(pen, outline, cssOf(subject.dots.pixel[slot]), viewport);
    }
    this.#painter.paint(pen, subject.dots, viewport);
    for (const { key, start } of this.#pulses) {
      const age = (now - start) / PULSE_MS;
      pen.globalAlpha = 1 - age;
      this.#encircle(subject.dots, key, 1 + 7 * age);
    }
    pen.globalAlpha = 1;
    drawRings(pen, rings, viewport);
    if (chosen) {
      const centre = viewport.toPixel(subject.space.locate(chosen));
      drawCircle(pen, centre, this.#painter.radius + 4, { stroke: "#fff", width: 1.5 });
    }
    for (const eye of eyes) drawEye(pen, eye, viewport, Boolean(subject.camera));
    drawScale(pen, viewport);
  }

  #measure() {
    this.viewport.width = Math.max(this.#pen.canvas.clientWidth, 1);
    this.viewport.height = Math.max(this.#pen.canvas.clientHeight, 1);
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
   */
  #encircle(dots, key, gap) {
    const slot = dots.slotOf(key);
    if (slot === undefined) return;
    const centre = this.viewport.toPixel({ east: dots.east[slot], north: dots.north[slot] });
    const stroke = cssOf(dots.pixel[slot]);
    drawCircle(this.#pen, centre, this.#painter.radius + gap, { stroke, width: 1.5 });
  }
}
