import { byId, formatMeasure, setText } from "./dom.js";
import { Fields } from "./fields.js";

/** @import { CameraFields } from "./settings.js" */
/** @import { Subject } from "./subject.js" */

/** The camera in numbers: a form for our own, and a line of text for a watched one. */
export class CameraForm {
  #fields;

  /**
   * @param {(fields: Partial<CameraFields>) => void} steer
   * @param {() => void} redraw
   */
  constructor(steer, redraw) {
    this.#fields = new Fields("camera", (it) => steer({ [it.name]: it.valueAsNumber }), redraw);
  }

  /** @param {string} message empty for none */
  complain(message) {
    this.#fields.complain(message);
  }

  /**
   * @param {Subject | undefined} subject
   * @param {boolean} isWatching
   */
  show(subject, isWatching) {
    byId("camera").hidden = isWatching;
    byId("camera").inert = !subject;
    byId("watching").hidden = !isWatching || !subject;
    if (subject?.camera) this.#fields.show(subject.camera.fields);
    else if (subject) setText(byId("watched-camera"), whereabouts(subject));
  }
}

/** @param {Subject} subject */
function whereabouts({ eyes, space }) {
  if (eyes.length === 0) return "It has had no camera yet.";
  const place = space.toWorld(eyes[0].point).map(formatMeasure).join(" · ");
  return `${eyes.length > 1 ? `The first of its ${eyes.length} eyes` : "Its camera"} is at ${place}.`;
}
