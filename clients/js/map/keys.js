/** @import { MapCamera } from "./camera.js" */
/** @import { Viewport } from "./viewport.js" */

/**
 * @typedef {object} KeyTarget
 * @property {() => MapCamera | undefined} camera
 * @property {() => void} steered the camera has changed
 * @property {() => void} panned the viewport has changed
 * @property {Record<string, () => void>} commands by key, in lower case
 */

const STRIDE = 8;
const TURN = 5;
const PAN = 40;

/** @type {Record<string, [right: number, up: number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @type {Record<string, number | undefined>} */
const CLIMBS = { PageUp: 1, PageDown: -1 };

/**
 * The arrows steer the camera. With Shift, or with no camera to steer, they pan.
 * @param {HTMLCanvasElement} canvas
 * @param {Viewport} viewport
 * @param {KeyTarget} target
 */
export function listenForKeys(canvas, viewport, target) {
  const climb = (/** @type {number} */ way) => {
    target.camera()?.climb((way * STRIDE) / viewport.scale);
    target.steered();
  };
  canvas.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    const way = CLIMBS[event.key];
    const command = way ? () => climb(way) : target.commands[event.key.toLowerCase()];
    if (event.altKey || event.ctrlKey || event.metaKey || !(arrow ?? command)) return;
    event.preventDefault();
    if (!arrow) return command();

    const [right, up] = arrow;
    const camera = event.shiftKey ? undefined : target.camera();
    if (!camera) {
      viewport.pan(right * PAN, -up * PAN);
      return target.panned();
    }
    if (up) camera.advance((up * STRIDE) / viewport.scale);
    else camera.turnTo(camera.fields.heading + right * TURN);
    target.steered();
  });
}
