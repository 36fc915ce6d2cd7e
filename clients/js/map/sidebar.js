// The legend, and the forms for the camera and the view.
import { byId, element, field, formatCount } from "./dom.js";
import { GROUPS } from "./palette.js";

/** @import { Key, ViewOptions } from "../src/protocol.js" */
/** @import { Subject } from "./subject.js" */

const cameraForm = byId("camera", HTMLFormElement);
const optionsForm = byId("options", HTMLFormElement);
const findForm = byId("find", HTMLFormElement);

const legend = GROUPS.map(({ label, rgb }) => {
  const count = element("data");
  const row = element("li", element("span", label), count);
  row.style.setProperty("--swatch", `rgb(${rgb.join(" ")})`);
  row.hidden = true;
  byId("legend").append(row);
  return { row, count };
});

/** @returns {ViewOptions} */
export function chosenOptions() {
  const width = (/** @type {string} */ name) => Number(field(optionsForm, name).value);
  return {
    domains: field(optionsForm, "domains")
      .value.split(/[\s,]+/)
      .filter(Boolean),
    hysteresis: {
      distance: width("distance"),
      screen_size: width("screen_size"),
      relative: width("relative"),
    },
    blend: field(optionsForm, "blend").checked,
  };
}

/**
 * Points the sidebar at a new subject.
 * @param {Subject} subject
 * @param {(key: Key) => void} found
 */
export function connectSidebar(subject, found) {
  cameraForm.hidden = optionsForm.hidden = !subject.steered;
  byId("watching").hidden = Boolean(subject.steered);
  for (const { row } of legend) row.hidden = true;
  cameraForm.onchange = ({ target }) => {
    if (cameraForm.reportValidity()) steer(subject, /** @type {HTMLInputElement} */ (target));
  };
  optionsForm.onchange = ({ target }) => {
    if (!optionsForm.reportValidity()) return;
    subject.steered?.set(chosenOptions()).catch((/** @type {Error} */ error) => {
      complain(/** @type {HTMLInputElement} */ (target), error.message);
    });
  };
  subject.view.on("refused", (error) => complain(field(cameraForm, "x"), error.message));
  findForm.onsubmit = (event) => {
    event.preventDefault();
    const input = field(findForm, "key");
    const key = findKey(subject, input.value.trim());
    if (key === undefined) complain(input, "The scene has no root with that path or id.");
    else found(key);
  };
}

/** @param {Subject | undefined} subject */
export function updateSidebar(subject) {
  byId("root-count").textContent = subject ? formatCount(subject.dots.keys.length) : "–";
  for (const form of [cameraForm, optionsForm, findForm]) form.inert = !subject;
  legend.forEach(({ row, count }, group) => {
    const value = subject?.hasStepped ? subject.dots.counts[group] : 0;
    count.textContent = formatCount(value);
    // A row stays once it has appeared, so that the forms below do not jump.
    row.hidden = !subject || (row.hidden && value === 0);
  });
  if (!subject?.camera) return;
  const { point, heading, fov, bias } = subject.camera;
  const [x, y, z] = subject.space.toWorld(point);
  for (const [name, value] of Object.entries({ x, y, z, heading, fov, bias })) {
    const input = field(cameraForm, name);
    const decimals = Math.abs(value) < 100 ? 3 : 1;
    if (input !== document.activeElement) input.value = String(Number(value.toFixed(decimals)));
  }
}

/**
 * Takes the one field that changed: the others show rounded values.
 * @param {Subject} subject
 * @param {HTMLInputElement} input
 */
function steer(subject, { name, valueAsNumber: value }) {
  const { camera, space } = subject;
  if (!camera) return;
  if (name === "heading") camera.turnTo(value);
  else if (name === "fov" || name === "bias") camera[name] = value;
  else {
    const [x, y, z] = space.toWorld(camera.point);
    const position = { x, y, z, [name]: value };
    camera.point = space.toMap([position.x, position.y, position.z]);
  }
  subject.sendCamera();
}

/**
 * @param {Subject} subject
 * @param {string} text
 */
function findKey({ copy }, text) {
  for (const [key, { path }] of copy.roots) {
    if (path === text || String(key) === text) return key;
  }
  return undefined;
}

/**
 * @param {HTMLInputElement} input
 * @param {string} message
 */
function complain(input, message) {
  input.setCustomValidity(message);
  input.reportValidity();
  input.form?.addEventListener("input", () => input.setCustomValidity(""), { once: true });
}
