// What CesiumJS selects, with every tile loaded and no WebGL.
//
// Standard input is a list of {path, cameras}, where a camera is {position, rotation, fov_y, height}
// at 16:9. The output has, for each camera of each, {all, in_view}: the content selected without
// and with frustum culling, as paths from the tileset's folder.
import { readFileSync } from "node:fs";
import { dirname, relative } from "node:path";

import { frameOf, load, traverse } from "./headless.js";

const SETTLING_FRAMES = 12; // CesiumJS reads some errors from the frame before, a level at a time

function select(tileset, frame, folder) {
  for (let count = 0; count < SETTLING_FRAMES; count++) traverse(tileset, frame);
  return tileset._selectedTiles
    .flatMap(({ content }) => content.innerContents ?? [content])
    .filter(({ drawn }) => drawn)
    .map(({ drawn }) => relative(folder, drawn))
    .sort();
}

const answers = [];
for (const { path, cameras } of JSON.parse(readFileSync(0, "utf8"))) {
  const tileset = await load(path);
  answers.push(
    cameras.map((camera) => ({
      all: select(tileset, frameOf(camera, false), dirname(path)),
      in_view: select(tileset, frameOf(camera, true), dirname(path)),
    })),
  );
}
process.stdout.write(JSON.stringify(answers));
