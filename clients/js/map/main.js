// The live map: wires the connection, the subject and the page together.
import { Connection } from "../src/core/connection.js";
import { byId } from "./dom.js";
import { listenForGestures } from "./gestures.js";
import { Inspector } from "./inspector.js";
import { chosenOptions, connectSidebar, updateSidebar } from "./sidebar.js";
import { chosenSource, listSources } from "./sources.js";
import { Stage } from "./stage.js";
import { Meters, onToken, savedToken, showStatus } from "./status.js";
import { Subject } from "./subject.js";

/** @import { Key } from "../src/protocol.js" */
/** @import { Notice } from "./status.js" */

const TICK_MS = 1000;
const ZOOM_STEP = 1.6;

const canvas = byId("map", HTMLCanvasElement);
const stage = new Stage(canvas, redraw);
const meters = new Meters();

let connection = connect();
/** @type {Subject | undefined} */
let subject;
/** @type {Inspector | undefined} */
let inspector;
/**
 * Why there is no subject.
 * @type {Notice | undefined}
 */
let absence;
/**
 * Stands for the attempt to open a subject that is under way.
 * @type {object | undefined}
 */
let opening;
let isFrameWanted = false;
let isListing = false;

function connect() {
  const url = new URL("ws", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const made = new Connection(url.href, {
    token: savedToken(),
    backOff: { longest: 2000 },
    heartbeat: 2000,
  });
  made.on("state", () => {
    redraw();
    void tick();
  });
  return made;
}

function redraw() {
  if (isFrameWanted) return;
  isFrameWanted = true;
  requestAnimationFrame(() => {
    isFrameWanted = false;
    stage.draw(subject, inspector?.chosen, inspector?.rings ?? []);
    updateSidebar(subject);
    showStatus(connection, subject ? troubleWith(subject) : absence);
    if (stage.isAnimating) redraw();
  });
}

/**
 * @param {Subject} shown
 * @returns {Notice | undefined}
 */
function troubleWith({ problem }) {
  return problem && { title: "Waiting for the view", text: problem.message, isTrouble: true };
}

/** Keeps the meters and the menu fresh, and opens what is chosen if that is not open yet. */
async function tick() {
  void meters.tick(connection);
  if (isListing || connection.state !== "connected") return;
  isListing = true;
  const scenes = await connection.call("scene.list", {}).catch(() => undefined);
  isListing = false;
  if (scenes) listSources(scenes);
  if (subject?.isOutdated) closeSubject();
  if (!subject && !opening) await openSubject();
}

function closeSubject() {
  inspector?.choose(undefined);
  subject?.close();
  subject = inspector = opening = absence = undefined;
}

async function openSubject() {
  const source = chosenSource();
  redraw();
  if (!source) {
    absence = { title: "No scenes yet", text: "Publish one: lodctl publish --help says how." };
    return;
  }
  const attempt = (opening = {});
  absence ??= { title: `Loading ${source.name}…` };
  const outcome = await Subject.open(connection, source, chosenOptions()).catch(
    (/** @type {Error} */ error) => error,
  );
  if (opening !== attempt) {
    if (outcome instanceof Subject) outcome.close();
    return;
  }
  opening = undefined;
  if (outcome instanceof Subject) show(outcome);
  else absence = { title: `Cannot show ${source.name}`, text: outcome.message, isTrouble: true };
  redraw();
}

/** @param {Subject} opened */
function show(opened) {
  subject = opened;
  inspector = new Inspector(opened, redraw);
  connectSidebar(opened, reveal);
  opened.on("change", redraw);
  opened.on("step", ({ changed }) => {
    meters.count(changed.size);
    stage.pulse(changed);
  });
  fit();
}

/** @param {Key} key */
function reveal(key) {
  const root = subject?.copy.roots.get(key);
  if (subject && root) stage.viewport.centre = subject.space.locate(root);
  inspector?.choose(key);
}

function fit() {
  if (subject) stage.viewport.fit(subject.dots.bounds());
  redraw();
}

/** @param {number} factor */
function zoom(factor) {
  stage.viewport.zoom(factor);
  redraw();
}

function reconnect() {
  closeSubject();
  connection.close();
  connection = connect();
  redraw();
}

listenForGestures(canvas, stage.viewport, {
  camera: () => subject?.camera,
  steered: () => subject?.sendCamera(),
  panned: redraw,
  clicked: (place, reach) =>
    inspector?.choose(subject?.dots.nearest(place, reach, inspector.chosen)),
});
byId("fit").onclick = fit;
byId("zoom-in").onclick = () => zoom(ZOOM_STEP);
byId("zoom-out").onclick = () => zoom(1 / ZOOM_STEP);
onToken(reconnect);
addEventListener("hashchange", () => {
  closeSubject();
  void openSubject();
});
// Without this the daemon would keep the view for a page that is not coming back.
addEventListener("pagehide", () => connection.close());
addEventListener("pageshow", ({ persisted }) => persisted && reconnect());
setInterval(() => void tick(), TICK_MS);
redraw();
