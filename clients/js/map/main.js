// The live map: wires the connection, the subject and the page together.
import { Connection } from "../src/core/connection.js";
import { hashOf, readAddress, saveAddress } from "./address.js";
import { CameraForm } from "./camera-form.js";
import { byId } from "./dom.js";
import { Finder } from "./finder.js";
import { listenForGestures } from "./gestures.js";
import { Inspector } from "./inspector.js";
import { listenForKeys } from "./keys.js";
import { clearLegend, showLegend } from "./legend.js";
import { OptionsForm } from "./options-form.js";
import { viewOptionsOf } from "./settings.js";
import { onToken, savedToken } from "./sign-in.js";
import { defaultSource, onSource, showSources } from "./sources.js";
import { Stage } from "./stage.js";
import { Meters, noScenes, showStatus, troubleWith } from "./status.js";
import { Subject } from "./subject.js";

/** @import { Root, SceneSummary } from "../src/protocol.js" */
/** @import { CameraFields, Options } from "./settings.js" */
/** @import { Notice } from "./status.js" */

const TICK_MS = 1000;
const ZOOM_STEP = 1.6;
/** In pixels: room for the camera's handle. */
const CAMERA_MARGIN = 64;

const canvas = byId("map", HTMLCanvasElement);
const stage = new Stage(canvas, byId("inspector"), redraw);
const { viewport } = stage;
const meters = new Meters();
const cameraForm = new CameraForm(steerInSight, redraw);
const optionsForm = new OptionsForm(setOptions, redraw);
const finder = new Finder(centreOnRoot);

/** What is shown, or is to be. */
let address = readAddress();
let connection = connect();
/** @type {SceneSummary[]} */
let scenes = [];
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

function reconnect() {
  closeSubject();
  connection.close();
  connection = connect();
  scenes = [];
  showSources(scenes, address.source);
}

function redraw() {
  if (isFrameWanted) return;
  isFrameWanted = true;
  requestAnimationFrame(() => {
    isFrameWanted = false;
    const isWatching = address.source?.kind === "watch";
    const { domains = [] } = scenes.find(({ scene }) => scene === address.source?.name) ?? {};
    stage.draw(subject, inspector?.root, inspector?.rings ?? []);
    showLegend(subject);
    cameraForm.show(subject, isWatching);
    const sparse = address.options.sparse ?? subject?.steered?.options.sparse ?? false;
    optionsForm.show({ ...address.options, sparse }, domains, isWatching);
    showStatus(connection, subject ? troubleWith(subject) : absence);
    noteAddress();
    saveAddress(address);
    if (stage.isAnimating) redraw();
  });
}

function noteAddress() {
  if (!subject) return;
  const [camera, overrides] = [subject.camera?.fields, subject.steered?.overrides];
  address = { ...address, camera, overrides, frame: viewport.frame, root: inspector?.root?.path };
}

/** Keeps the meters and the menu fresh, and opens what is chosen if that is not open yet. */
async function tick() {
  void meters.tick(connection);
  finder.refresh();
  if (isListing || connection.state !== "connected") return;
  isListing = true;
  const listed = await connection.call("scene.list", {}).catch(() => undefined);
  isListing = false;
  if (!listed) return;
  scenes = listed;
  subject?.takeList(scenes);
  address.source ??= defaultSource(scenes);
  showSources(scenes, address.source);
  if (subject?.isOutdated) turnTo({ source: address.source, options: address.options });
  else if (!subject && !opening) void openSubject();
  redraw();
}

/** @param {typeof address} next */
function turnTo(next) {
  closeSubject();
  address = { ...next, source: next.source ?? defaultSource(scenes) };
  showSources(scenes, address.source);
  void openSubject();
}

function closeSubject() {
  noteAddress();
  inspector?.choose(undefined);
  subject?.close();
  subject = inspector = opening = absence = undefined;
  for (const form of [cameraForm, optionsForm]) form.complain("");
  finder.lookIn(undefined);
  clearLegend();
  redraw();
}

async function openSubject() {
  const { source, options, camera, overrides } = address;
  redraw();
  if (!source) return void (absence = noScenes(scenes));
  const attempt = (opening = {});
  absence ??= { title: `Loading ${source.name}…` };
  const outcome = await Subject.open(connection, source, viewOptionsOf(options), camera).catch(
    (/** @type {Error} */ error) => error,
  );
  if (outcome instanceof Subject) {
    await outcome.steered?.override(Object.fromEntries(overrides ?? [])).catch(complainOfOptions);
  }
  if (opening !== attempt) {
    if (outcome instanceof Subject) outcome.close();
    return;
  }
  opening = undefined;
  if (outcome instanceof Subject) show(outcome);
  else absence = { title: `Cannot show ${source.name}`, text: outcome.message, isTrouble: true };
  if (address.options !== options) setOptions({});
  redraw();
}

/** @param {Subject} opened */
function show(opened) {
  subject = opened;
  opened.on("change", redraw);
  opened.on("layout", () => {
    clearLegend();
    fit();
  });
  opened.on("roots", () => finder.outdate());
  opened.on("step", ({ changed }) => {
    meters.count(changed.size);
    stage.pulse(changed);
  });
  opened.view.on("refused", (error) => cameraForm.complain(error.message));
  finder.lookIn(opened);
  fit();
  viewport.show(address.frame ?? {});

  inspector = new Inspector(opened);
  inspector.on("change", redraw);
  inspector.on("opened", (root) => stage.keepInSight(opened.space.locate(root)));
  if (address.root) void chooseAt(opened, address.root);
}

/**
 * @param {Subject} opened
 * @param {string} path
 */
async function chooseAt(opened, path) {
  const root = await opened.readRoot(path).catch(() => undefined);
  if (subject === opened && !inspector?.root) choose(root);
}

/** @param {Partial<Options>} changes */
function setOptions(changes) {
  const before = address.options;
  const options = (address.options = { ...before, ...changes });
  subject?.set(viewOptionsOf(options)).catch((/** @type {Error} */ error) => {
    if (address.options !== options) return;
    address.options = before;
    complainOfOptions(error);
  });
  redraw();
}

/** @param {Error} error */
function complainOfOptions(error) {
  optionsForm.complain(error.message);
  redraw();
}

/** @param {Partial<CameraFields>} [fields] */
function steer(fields) {
  cameraForm.complain("");
  subject?.steer(fields);
}

/**
 * For keys and the form, which can take the camera beyond the edge.
 * @param {Partial<CameraFields>} [fields]
 */
function steerInSight(fields) {
  steer(fields);
  if (subject?.camera) stage.keepInSight(subject.camera.point, CAMERA_MARGIN);
}

/** @param {Root | undefined} root */
function choose(root) {
  inspector?.choose(root);
}

/** @param {Root} root */
function centreOnRoot(root) {
  if (subject) viewport.centre = subject.space.locate(root);
  choose(root);
}

function centreOnCamera() {
  viewport.centre = subject?.eyes[0]?.point ?? viewport.centre;
  redraw();
}

function fit() {
  if (subject) viewport.fit(subject.bounds);
  redraw();
}

/** @param {number} factor */
function zoom(factor) {
  viewport.zoom(factor);
  redraw();
}

const camera = () => subject?.camera;
/** @type {(place: typeof viewport.centre, reach: number) => void} */
const chooseNear = (place, reach) => {
  const key = subject?.dots.nearest(place, reach, inspector?.chosen);
  choose(key === undefined ? undefined : subject?.rootAt(key));
};
const commands = {
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  f: fit,
  c: centreOnCamera,
  n: () => choose(subject?.rootAfter(inspector?.root, 1)),
  p: () => choose(subject?.rootAfter(inspector?.root, -1)),
  enter: () => chooseNear(viewport.centre, Infinity),
};

listenForGestures(canvas, viewport, {
  camera,
  steered: steer,
  panned: redraw,
  clicked: chooseNear,
});
listenForKeys(canvas, viewport, { camera, steered: steerInSight, panned: redraw, commands });
byId("zoom-in").onclick = commands["+"];
byId("zoom-out").onclick = commands["-"];
byId("fit").onclick = fit;
byId("to-camera").onclick = centreOnCamera;
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented) choose(undefined);
});
onToken(reconnect);
onSource((source) => {
  // Whether a view had better be sparse depends on its scene.
  location.hash = hashOf({ source, options: { ...address.options, sparse: undefined } });
});
addEventListener("hashchange", () => turnTo(readAddress()));
// Without this the daemon would keep the view for a page that is not coming back.
addEventListener("pagehide", () => connection.close());
addEventListener("pageshow", ({ persisted }) => persisted && reconnect());
setInterval(() => void tick(), TICK_MS);
redraw();
