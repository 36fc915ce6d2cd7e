// The streamer in a browser: what it puts in pixels, and the town.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { behindLink } from "../bench/link.js";
import { glbOf, tileset } from "../bench/terrain.js";
import { serve } from "../town/server.js";
import { expectText, inChromium, photograph, visit } from "./browsers.js";
import { defer, eventually, PACKAGE, scratch, Site } from "./support.js";

/**
 * Runs in the page. The ground always fills the view. The camera dives, spins before anything behind
 * it has loaded, jumps, and climbs. Gives each frame's uncovered pixels, from the first that has any
 * covered, and how many frames were waiting for a file or half way through a fade.
 */
async function fly() {
  const [{ connect }, { Streamer }, stage] = await Promise.all(
    ["lodd", "lodd/three", "/bench/stage.js"].map((name) => import(name)),
  );
  const client = await connect(`ws://${location.host}/ws`);
  let time = 0;
  let seq = 0;
  const options = { baseUri: "/", fade: 160, memory: 2e6, now: () => time };
  const streamer = await Streamer.open(client, "terrain", options);
  stage.scene.add(streamer.object);

  const seen = { holes: [], waiting: 0, fading: 0 };
  const frame = async (position, heading) => {
    await stage.nextFrame();
    time += 20;
    stage.look(position, heading, 0.75);
    streamer.update(stage.camera, { height: 400, seq });
    if (streamer.stats.drawn === 0 && seen.holes.length === 0) return;
    seen.holes.push(stage.countHoles());
    seen.waiting += streamer.stats.waiting > 0;
    seen.fading += streamer.object.children.some((it) => it.instanceColor.getY(0) % 1 > 0);
  };
  const rest = async (...pose) => {
    // Frames go on until the daemon has answered for this pose.
    seq++;
    do await frame(...pose);
    while (streamer.view.camera?.seq !== seq || !streamer.complete);
  };

  await rest([0, 0, 200], 0);
  for (let at = 0; at < 30; at++) await frame([0, 0, 200], at * 0.7);
  for (let at = 0; at < 60; at++) await frame([25 * at, 10 * at, 200], at / 20);
  await rest([-2000, 1500, 150], 2);
  const near = stage.renderer.info.render.calls;
  for (let at = 0; at < 40; at++) await frame([-2000 + 50 * at, 1500 - 37 * at, 150 + 20 * at], at);
  await rest([0, 0, 950], 0);
  streamer.close();
  return { ...seen, near, withNothing: stage.countHoles() };
}

inChromium("behind a link of 80 ms, no frame of a tileset on the Earth has a hole", async (t) => {
  const file = path.join(scratch(t), "tileset.json");
  fs.writeFileSync(file, JSON.stringify(tileset(7)));
  const site = await Site.start(t, { scenes: { terrain: file } });
  const link = await behindLink(await serve(site.directHome, glbOf), 80);
  defer(t, () => link.close());

  const page = await visit(t, `${link.home}bench/streaming.html`, { width: 200, height: 100 });
  const errors = [];
  page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
  const { holes, waiting, fading, near, withNothing } = await page.evaluate(fly);
  t.diagnostic(`${holes.length} frames, ${waiting} waiting, ${fading} fading, ${near} tiles`);
  assert.deepEqual(errors, []);
  assert.deepEqual(
    [...holes.entries()].filter(([, count]) => count > 0),
    [],
  );
  assert.ok(waiting > 0 && fading > 0 && near > 8);
  assert.equal(withNothing, 128 * 72);
});

inChromium("the town has 100,000 roots, draws in few calls, and its traffic moves", async (t) => {
  const site = await Site.start(t);
  const town = spawn(process.execPath, ["town/run.js", site.directHome, "0"], {
    cwd: PACKAGE,
    stdio: ["ignore", "pipe", "inherit"],
  });
  defer(t, () => town.kill());
  const [line] = await Promise.race([once(town.stdout, "data"), once(town, "exit")]);
  const [, home, roots] = String(line).match(/(\S+) \(([\d,]+) roots/);
  assert.ok(Number(roots.replaceAll(",", "")) >= 100_000);

  const large = process.env.LOD_SCREENSHOTS && { width: 1200, height: 600 };
  const page = await visit(t, home, large || { width: 160, height: 100 });
  const survey = async () => {
    const { streamer } = await import("/town/main.js");
    // Without a GPU, a frame of the town takes a second.
    streamer.object.visible = false;
    const cars = [...streamer.view.roots.values()].filter(({ path }) => path.startsWith("/cars/"));
    const places = cars.map((car) => [car.id, String(car.position ?? car.transform)]);
    return { ...streamer.stats, meshes: streamer.object.children.length, places };
  };
  const first = await eventually(async () => {
    const found = await page.evaluate(survey);
    assert.ok(found.waiting === 0 && found.drawn > 3000);
    return found;
  });
  assert.ok(first.meshes < first.drawn / 5, `${first.meshes} meshes`);
  await eventually(async () => {
    const before = new Map(first.places);
    const { places } = await page.evaluate(survey);
    assert.ok(places.some(([id, place]) => before.has(id) && before.get(id) !== place));
  });
  await page.evaluate(async () => ((await import("/town/main.js")).streamer.object.visible = true));
  await expectText(page, "#status", /models in [1-9]\d* draw calls/);
  await photograph(t, page, "town");
});
