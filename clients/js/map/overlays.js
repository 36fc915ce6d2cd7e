// All that the map draws besides the dots.
import { DEGREE } from "./camera.js";
import { formatMeasure } from "./dom.js";
import { cssOf, pixelOf } from "./palette.js";

/** @import { MapCamera } from "./camera.js" */
/** @import { Ring } from "./rings.js" */
/** @import { Pixel, Viewport } from "./viewport.js" */

/** @typedef {CanvasRenderingContext2D} Pen */

const GROUND = "#0d1118";
const HANDLE_DISTANCE = 52;
const LABEL_MARGIN = 24;

/**
 * @param {Pen} pen
 * @param {Pixel} centre
 * @param {number} radius
 * @param {{ stroke: string, fill?: string, width?: number }} style
 */
export function drawCircle(pen, { x, y }, radius, { stroke, fill, width = 2 }) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (fill) {
    pen.fillStyle = fill;
    pen.fill();
  }
  pen.strokeStyle = stroke;
  pen.lineWidth = width;
  pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {Pixel[]} pixels
 */
function trace(pen, pixels) {
  pen.beginPath();
  for (const { x, y } of pixels) pen.lineTo(x, y);
}

/**
 * @param {Pen} pen
 * @param {Pixel[]} pixels
 * @param {string} colour
 * @param {number} width
 */
function drawLine(pen, pixels, colour, width) {
  trace(pen, pixels);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {Pixel} centre
 * @param {string} colour
 */
function drawLabel(pen, text, { x, y }, colour) {
  pen.font = "600 11px system-ui, sans-serif";
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  const width = pen.measureText(text).width + 10;
  pen.fillStyle = GROUND;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 8, width, 16, 4);
  pen.fill();
  pen.fillStyle = colour;
  pen.fillText(text, x, y + 0.5);
}

/**
 * A round length that is 60 to 150 pixels long.
 * @param {Viewport} viewport
 */
function gridStep({ scale }) {
  const power = 10 ** Math.floor(Math.log10(150 / scale));
  return power * ([5, 2].find((factor) => factor * power * scale <= 150) ?? 1);
}

/**
 * @param {Pen} pen
 * @param {Viewport} viewport
 */
export function drawGrid(pen, viewport) {
  const { width, height } = viewport;
  const spacing = gridStep(viewport) * viewport.scale;
  const origin = viewport.toPixel({ east: 0, north: 0 });
  pen.fillStyle = GROUND;
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = "#171e2a";
  for (let x = origin.x % spacing; x < width; x += spacing)
    pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = origin.y % spacing; y < height; y += spacing)
    pen.fillRect(0, Math.round(y), width, 1);
}

/**
 * @param {Pen} pen
 * @param {Viewport} viewport
 */
export function drawScale(pen, viewport) {
  const step = gridStep(viewport);
  const [left, right, y] = [18, 18 + step * viewport.scale, viewport.height - 18];
  const ends = [
    { x: left, y: y - 5 },
    { x: left, y },
    { x: right, y },
    { x: right, y: y - 5 },
  ];
  drawLine(pen, ends, "#93a0b5", 1.5);
  drawLabel(pen, formatMeasure(step), { x: (left + right) / 2, y: y - 12 }, "#93a0b5");
}

/**
 * @param {Pixel} from
 * @param {number} angle in radians, clockwise from up
 * @param {number} distance
 */
function toward({ x, y }, angle, distance) {
  return { x: x + Math.sin(angle) * distance, y: y - Math.cos(angle) * distance };
}

/**
 * Where to take hold of the camera: to move it, and to turn it.
 * @param {MapCamera} camera
 * @param {Viewport} viewport
 */
export function gripsOf(camera, viewport) {
  const eye = viewport.toPixel(camera.point);
  return { eye, handle: toward(eye, camera.heading * DEGREE, HANDLE_DISTANCE) };
}

/**
 * @param {MapCamera} camera
 * @param {Viewport} viewport
 */
function frustumOf(camera, viewport) {
  const eye = viewport.toPixel(camera.point);
  const pastTheEdge = Math.hypot(eye.x, eye.y) + viewport.width + viewport.height;
  const side = Math.min(camera.far * viewport.scale, pastTheEdge) / Math.cos(camera.halfAngle);
  const [left, right] = [-1, 1].map((sign) =>
    toward(eye, camera.heading * DEGREE + sign * camera.halfAngle, side),
  );
  return [eye, left, right, eye];
}

/**
 * It goes under the dots, so that their colours stay those of the legend.
 * @param {Pen} pen
 * @param {MapCamera} camera
 * @param {Viewport} viewport
 */
export function shadeFrustum(pen, camera, viewport) {
  trace(pen, frustumOf(camera, viewport));
  pen.fillStyle = "#8fb8ff1c";
  pen.fill();
}

/**
 * @param {Pen} pen
 * @param {MapCamera} camera
 * @param {Viewport} viewport
 */
export function drawCamera(pen, camera, viewport) {
  const { eye, handle } = gripsOf(camera, viewport);
  drawLine(pen, frustumOf(camera, viewport), "#ffffff99", 1);
  drawLine(pen, [eye, handle], GROUND, 5);
  drawLine(pen, [eye, handle], "#fff", 2);
  drawCircle(pen, handle, 5.5, { stroke: "#fff", fill: GROUND });
  drawCircle(pen, eye, 11, { stroke: GROUND, fill: "#fff", width: 3 });
  drawCircle(pen, eye, 3, { stroke: GROUND, fill: GROUND });
}

/**
 * Each in the colour of the item that shows beyond it.
 * @param {Pen} pen
 * @param {Ring[]} rings
 * @param {Viewport} viewport
 */
export function drawRings(pen, rings, viewport) {
  for (const { item, threshold, exact, outline } of rings) {
    const pixels = [...outline, outline[0]].map((place) => viewport.toPixel(place));
    const colour = cssOf(pixelOf(item));
    drawLine(pen, pixels, GROUND, 4);
    pen.setLineDash(exact ? [] : [6, 5]);
    drawLine(pen, pixels, colour, 2);
    pen.setLineDash([]);
    // Anticlockwise from the top, since the root's panel covers the right.
    const spot = pixels.reverse().find((pixel) => viewport.shows(pixel, LABEL_MARGIN));
    if (spot) drawLabel(pen, `${exact ? "" : "≈ "}${formatMeasure(threshold)}`, spot, colour);
  }
}
