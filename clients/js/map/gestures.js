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

/** @type {(a: Pixel, b: Pixel) => number} */
const between = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
/** @type {(event: MouseEvent) => Pixel} */
const pixelAt = (event) => ({ x: event.offsetX, y: event.offsetY });

/**
 * Lets mouse, wheel and fingers steer the camera and the viewport.
 * @param {HTMLCanvasElement} canvas
 * @param {Viewport} viewport
 * @param {Target} target
 */
export function listenForGestures(canvas, viewport, target) {
  /**
   * Where each finger is, or the mouse while its button is down.
   * @type {Map<number, Pixel>}
   */
  const pointers = new Map();
  /** @type {{ start: Pixel, moved: boolean, follow: (pixel: Pixel) => void } | undefined} */
  let drag;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const start = pixelAt(event);
    pointers.set(event.pointerId, start);
    canvas.setPointerCapture(event.pointerId);
    const follow = grip(start, viewport, target) ?? pan(start, viewport, target);
    drag = pointers.size === 1 ? { start, moved: false, follow } : undefined;
  });
  canvas.addEventListener("pointermove", (event) => {
    const pixel = pixelAt(event);
    const last = pointers.get(event.pointerId);
    if (!last) return void (canvas.style.cursor = grip(pixel, viewport, target) ? "grab" : "");
    const other = [...pointers.values()].find((each) => each !== last);
    pointers.set(event.pointerId, pixel);
    if (drag) {
      if ((drag.moved ||= between(pixel, drag.start) > CLICK_SLACK)) drag.follow(pixel);
    } else {
      pinch(other, last, pixel, viewport);
      target.panned();
    }
  });
  canvas.addEventListener("pointerup", () => {
    if (drag && !drag.moved) target.clicked(viewport.toPlace(drag.start), REACH / viewport.scale);
  });
  for (const end of /** @type {const} */ (["pointerup", "pointercancel", "lostpointercapture"])) {
    canvas.addEventListener(end, ({ pointerId }) => {
      if (pointers.delete(pointerId)) drag = undefined;
    });
  }
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as small turns of the wheel, with Ctrl.
    const turn = event.ctrlKey ? Math.min(Math.max(4 * event.deltaY, -120), 120) : event.deltaY;
    viewport.zoom(Math.exp(-turn / 400), pixelAt(event));
    target.panned();
  });
}

/**
 * Keeps the map under a finger that has moved, and under the other if that is still down.
 * @param {Pixel | undefined} other
 * @param {Pixel} from
 * @param {Pixel} to
 * @param {Viewport} viewport
 */
function pinch(other, from, to, viewport) {
  /** @type {(pixel: Pixel) => Pixel} */
  const middle = (pixel) =>
    other ? { x: (pixel.x + other.x) / 2, y: (pixel.y + other.y) / 2 } : pixel;
  const held = viewport.toPlace(middle(from));
  if (other) viewport.zoom(Math.max(between(to, other), 1) / Math.max(between(from, other), 1));
  viewport.pin(held, middle(to));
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
      camera.moveTo(viewport.toPlace(pixel), 1 / viewport.scale);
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
