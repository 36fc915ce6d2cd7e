// All that the map draws besides the dots.
import { DEGREE } from "./camera.js";
import { formatMeasure } from "./dom.js";
import { cssOf, pixelOf } from "./palette.js";

/** @import { MapCamera } from "./camera.js" */
/** @import { MapEye } from "./eyes.js" */
/** @import { Ring } from "./rings.js" */
/** @import { Place } from "./space.js" */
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
  return { eye, handle: toward(eye, camera.fields.heading * DEGREE, HANDLE_DISTANCE) };
}

/**
 * @param {MapEye} eye
 * @param {Viewport} viewport
 */
function frustumOf(eye, viewport) {
  const { x, y } = viewport.toPixel(eye.point);
  // With room to spare for an eye that looks steeply down.
  const pastTheEdge = 4 * (Math.hypot(x, y) + viewport.width + viewport.height);
  const outline = eye.footprint(pastTheEdge / viewport.scale);
  return [...outline, ...outline.slice(0, 1)].map((place) => viewport.toPixel(place));
}

/**
 * It goes under the dots, so that their colours stay those of the legend.
 * @param {Pen} pen
 * @param {MapEye} eye
 * @param {Viewport} viewport
 */
export function shadeFrustum(pen, eye, viewport) {
  trace(pen, frustumOf(eye, viewport));
  pen.fillStyle = "#8fb8ff1c";
  pen.fill();
}

/**
 * @param {Pen} pen
 * @param {MapEye} eye
 * @param {Viewport} viewport
 * @param {boolean} isSteered whether it has a handle to turn it by
 */
export function drawEye(pen, eye, viewport, isSteered) {
  const centre = viewport.toPixel(eye.point);
  drawLine(pen, frustumOf(eye, viewport), "#ffffff99", 1);
  if (!viewport.shows(centre, 0)) return drawPointer(pen, centre, viewport);
  const { heading } = eye;
  if (heading !== undefined) {
    const tip = toward(centre, heading, isSteered ? HANDLE_DISTANCE : HANDLE_DISTANCE / 2);
    drawLine(pen, [centre, tip], GROUND, 5);
    drawLine(pen, [centre, tip], "#fff", 2);
    if (isSteered) drawCircle(pen, tip, 5.5, { stroke: "#fff", fill: GROUND });
  }
  drawCircle(pen, centre, 11, { stroke: GROUND, fill: "#fff", width: 3 });
  drawCircle(pen, centre, 3, { stroke: GROUND, fill: GROUND });
}

/**
 * An arrowhead at the edge, toward an eye that lies beyond.
 * @param {Pen} pen
 * @param {Pixel} beyond
 * @param {Viewport} viewport
 */
function drawPointer(pen, beyond, viewport) {
  const spot = viewport.clamp(beyond, 16);
  const angle = Math.atan2(beyond.x - spot.x, spot.y - beyond.y);
  trace(
    pen,
    [0, 2.4, -2.4].map((turn) => toward(spot, angle + turn, 12)),
  );
  pen.fillStyle = "#fff";
  pen.fill();
}

/**
 * @param {Pen} pen
 * @param {Place[]} outline
 * @param {string} colour
 * @param {Viewport} viewport
 */
export function drawVolume(pen, outline, colour, viewport) {
  const pixels = [...outline, outline[0]].map((place) => viewport.toPixel(place));
  pen.globalAlpha = 0.5;
  drawLine(pen, pixels, colour, 1);
  pen.globalAlpha = 0.08;
  pen.fillStyle = colour;
  pen.fill();
  pen.globalAlpha = 1;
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
