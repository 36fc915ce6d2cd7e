import { DEGREE } from "./camera.js";
import { gripsOf } from "./overlays.js";

/** @import { MapCamera } from "./camera.js" */
/** @import { Place } from "./space.js" */
/** @import { Pixel, Viewport } from "./viewport.js" */

/**
 * @typedef {object} Target
 * @property {() => MapCamera | undefined} camera
 * @property {() => void} steered the camera has changed
 * @property {() => void} panned the viewport has changed
 * @property {(place: Place, reach: number) => void} clicked
 */

const REACH = 14;
const CLICK_SLACK = 4;
const KEY_STRIDE = 8;
const KEY_TURN = 5;

/** @type {(a: Pixel, b: Pixel) => number} */
const between = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
/** @type {(event: MouseEvent) => Pixel} */
const pixelAt = (event) => ({ x: event.offsetX, y: event.offsetY });

/**
 * Lets pointer, wheel and keys steer the camera and the viewport.
 * @param {HTMLCanvasElement} canvas
 * @param {Viewport} viewport
 * @param {Target} target
 */
export function listenForGestures(canvas, viewport, target) {
  /** @type {{ start: Pixel, moved: boolean, follow: (pixel: Pixel) => void } | undefined} */
  let drag;

  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    const start = pixelAt(event);
    drag = {
      start,
      moved: false,
      follow: grip(start, viewport, target) ?? pan(start, viewport, target),
    };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    const pixel = pixelAt(event);
    if (!drag) canvas.style.cursor = grip(pixel, viewport, target) ? "grab" : "";
    else if ((drag.moved ||= between(pixel, drag.start) > CLICK_SLACK)) drag.follow(pixel);
  });
  canvas.addEventListener("pointerup", () => {
    if (drag && !drag.moved) target.clicked(viewport.toPlace(drag.start), REACH / viewport.scale);
  });
  canvas.addEventListener("lostpointercapture", () => (drag = undefined));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    viewport.zoom(Math.exp(-event.deltaY / 400), pixelAt(event));
    target.panned();
  });
  canvas.addEventListener("keydown", (event) => {
    const camera = target.camera();
    if (!camera || !event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    if (event.key === "ArrowUp") camera.advance(KEY_STRIDE / viewport.scale);
    if (event.key === "ArrowDown") camera.advance(-KEY_STRIDE / viewport.scale);
    if (event.key === "ArrowLeft") camera.turnTo(camera.heading - KEY_TURN);
    if (event.key === "ArrowRight") camera.turnTo(camera.heading + KEY_TURN);
    target.steered();
  });
}

/**
 * What a drag from `start` does to the camera, if it takes hold of that.
 * @param {Pixel} start
 * @param {Viewport} viewport
 * @param {Target} target
 * @returns {((pixel: Pixel) => void) | undefined}
 */
function grip(start, viewport, target) {
  const camera = target.camera();
  if (!camera) return undefined;
  const { eye, handle } = gripsOf(camera, viewport);
  if (between(start, eye) <= REACH) {
    return (pixel) => {
      Object.assign(camera.point, viewport.toPlace(pixel));
      target.steered();
    };
  }
  if (between(start, handle) > REACH) return undefined;
  return ({ x, y }) => {
    camera.turnTo(Math.atan2(x - eye.x, eye.y - y) / DEGREE);
    target.steered();
  };
}

/**
 * @param {Pixel} start
 * @param {Viewport} viewport
 * @param {Target} target
 * @returns {(pixel: Pixel) => void}
 */
function pan(start, viewport, target) {
  const held = viewport.toPlace(start);
  return (pixel) => {
    viewport.pin(held, pixel);
    target.panned();
  };
}
