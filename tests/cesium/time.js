// Prints the nanoseconds of processor time that CesiumJS's traversal takes for a camera, with culling.
//
// Usage: node time.js TILESET CAMERAS, where CAMERAS is a file with a list of them.
import { readFileSync } from "node:fs";

import { frameOf, load, traverse } from "./headless.js";

const [path, cameras] = process.argv.slice(2);
const tileset = await load(path);
const frames = JSON.parse(readFileSync(cameras, "utf8")).map((camera) => frameOf(camera, true));

function time() {
  const start = process.cpuUsage();
  for (const frame of frames) traverse(tileset, frame);
  return (process.cpuUsage(start).user * 1000) / frames.length;
}

// The first round compiles the code.
console.log(Math.min(time(), time(), time()));
