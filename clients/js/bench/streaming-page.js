// The page's side of streaming.mjs. Every module has loaded before a clock starts.
import { TilesRenderer } from "3d-tiles-renderer/three";
import { connect } from "lodd";
import { Streamer } from "lodd/three";
import { camera, look, nextFrame, renderer, scene } from "./stage.js";

/** Both choose tiles for a window of this size, whatever the canvas's. */
const [WIDTH, HEIGHT] = [1920, 1080];
const MAX_ERROR = 16;
const FRAMES = 360;
/** In metres a frame. */
const STRIDE = 2;

/** Each starts, and gives a function for every frame, which says whether the frame is full. */
const VIEWERS = {
  async lodd() {
    const client = await connect(`ws://${location.host}/ws`);
    const options = { baseUri: "/", max_error: MAX_ERROR };
    const streamer = await Streamer.open(client, "terrain", options);
    scene.add(streamer.object);
    return () => {
      streamer.update(camera, { height: HEIGHT });
      return streamer.complete;
    };
  },

  async "3DTilesRendererJS"() {
    const tiles = new TilesRenderer("/models/tileset.json");
    tiles.errorTarget = MAX_ERROR;
    tiles.setCamera(camera);
    tiles.setResolution(camera, WIDTH, HEIGHT);
    scene.add(tiles.group);
    return () => {
      tiles.update();
      return tiles.visibleTiles.size > 0 && tiles.loadProgress === 1;
    };
  },
};

/** @type {() => boolean} */
let update = () => false;
let frame = 0;

function pose() {
  look([-300, -900 + STRIDE * frame, 150], 0.3 * Math.sin(frame / 100), 1.3);
}

/**
 * Gives the milliseconds to the first frame with any tile, and to the first with all of them.
 * @param {keyof VIEWERS} name
 */
export async function open(name) {
  pose();
  const start = performance.now();
  update = await VIEWERS[name]();
  let first = 0;
  for (let isFull = false; !isFull;) {
    await nextFrame();
    isFull = update();
    renderer.render(scene, camera);
    if (renderer.info.render.calls > 0) first ||= performance.now() - start;
  }
  return { first, full: performance.now() - start, tiles: renderer.info.render.calls };
}

/**
 * Gives the number of frames.
 * @param {{ moves?: boolean, renders?: boolean }} how
 */
export async function run({ moves, renders }) {
  for (let count = 0; count < FRAMES; count++) {
    await nextFrame();
    if (moves) frame++;
    pose();
    update();
    if (renders) renderer.render(scene, camera);
  }
  return FRAMES;
}
