// The live map on tilesets, on assets that vanish, and on a scene too large to show whole.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { expectText, inChromium, photograph, visit } from "./browsers.js";
import {
  DIM,
  enter,
  expectAddress,
  expectColours,
  expectLegend,
  expectRoots,
  fill,
  locator,
  openMap,
  ORANGE,
  YELLOW,
} from "./map-page.js";
import { at, row, scratch, Site } from "./support.js";

const LEFT_OUT = "Inactive or left out";

/** A square of side 400 in quarters, and those in quarters, named as by a compass: `ne-sw.glb`. */
function tile(name = [], x = 0, y = 0, half = 200) {
  const quarters = { ne: [1, 1], nw: [-1, 1], se: [1, -1], sw: [-1, -1] };
  const children = Object.entries(name.length < 2 ? quarters : {}).map(([word, [east, north]]) =>
    tile([...name, word], x + (east * half) / 2, y + (north * half) / 2, half / 2),
  );
  return {
    boundingVolume: { box: [x, y, 0, half, 0, 0, 0, half, 0, 0, 0, 5] },
    geometricError: [20, 2, 0][name.length],
    refine: "REPLACE",
    content: { uri: `${name.join("-") || "all"}.glb` },
    ...(children.length > 0 && { children }),
  };
}

const H = Math.SQRT1_2;
const PLACES = {
  "at the origin": undefined,
  // At 45° N, 90° E, where east is -X.
  "on the Earth": [-1, 0, 0, 0, 0, -H, H, 0, 0, H, H, 0, 0, 4517591, 4487348, 1],
};

for (const [where, transform] of Object.entries(PLACES)) {
  inChromium(`a tileset ${where} can be published and flown through`, async (t) => {
    const site = await Site.start(t);
    const file = path.join(scratch(t), "tileset.json");
    const root = { ...tile(), transform };
    fs.writeFileSync(file, JSON.stringify({ asset: { version: "1.1" }, geometricError: 50, root }));
    await site.lodctl("publish", file, "--scene", "tiles");
    const page = await visit(t, site.home);
    await expectRoots(page, 21);

    // From the middle, facing north.
    const spot = await locator(page, 400, 400);
    const open = async (east, north, facts) => {
      await page.mouse.click(...spot(east, north));
      await expectText(page, "#explanation", facts);
    };
    await expectColours(page, [spot(150, 350), spot(50, 350)], [YELLOW, YELLOW]);
    await open(50, 350, /Draws\s+nw-nw\.glb/);
    await enter(page, "heading", 180);
    await expectText(page, "#explanation", /Shows\s+no item/);
    await expectColours(page, [spot(150, 50)], [YELLOW]);

    // Backwards, until the northern quarters are 170 away: their error covers 11 pixels.
    await page.focus("#map");
    const stride = (8 * 400) / (spot(400)[0] - spot(0)[0]);
    for (let gone = 0; gone < 370; gone += stride) await page.keyboard.press("ArrowDown");
    await enter(page, "key", "/tiles/c/1");
    await expectText(page, "#explanation", /On screen\s+1[01][.\d]* pixels[^]*Draws\s+nw\.glb/);
    await expectLegend(page, { "Item 0": 1, "Item 1": 4, [LEFT_OUT]: 16 });
    await photograph(t, page, `map-tiles ${where}`);

    await enter(page, "max_error", 1000);
    await expectLegend(page, { "No item": 1, [LEFT_OUT]: 20 });
    await enter(page, "key", "/tiles");
    await expectText(page, "#explanation", /Vanishes\s+past the last threshold, and out of view/);
  });
}

inChromium("a root shows its asset and its URIs, fades out and vanishes", async (t) => {
  const far = { type: "distance", thresholds: [15, 35], blend_thresholds: [15, 45], vanish: true };
  const buoy = { items: ["hull", "card"], uris: [["a.glb", "b.glb"], "c.glb"], heuristics: [far] };
  const roots = row().roots.map(({ path, position }) => ({ path, position, asset: "buoy" }));
  const hash = "#scene=world&x=2.5&blend=true&root=/row/1";
  const { site, page } = await openMap(t, { assets: { buoy }, roots }, { hash });
  await expectText(page, "#explanation", /Draws\s+a\.glb · b\.glb\s+Asset\s+buoy/);
  await expectLegend(page, { "Item 0": 2, "Item 1": 3, "No item": 3 });

  await enter(page, "key", "/row/4");
  const fading = /item 1 \(card\), 25% faded out[^]*past the last threshold\s+Draws\s+c\.glb\n/;
  await expectText(page, "#explanation", fading);
  await site.publisher.register("world", { assets: { buoy: { ...buoy, uris: [null, "d.glb"] } } });
  await expectText(page, "#explanation", /Draws\s+d\.glb\n/);

  await page.click("[name=sparse]");
  await expectLegend(page, { "Item 0": 2, "Item 1": 3, [LEFT_OUT]: 3 });
  await expectAddress(page, ({ sparse }) => assert.equal(sparse, "true"));
  await enter(page, "key", "w/7");
  await expectText(page, "#explanation", /Shows\s+no item[^]*Reported\s+no/);
});

for (const describe of [false, true]) {
  inChromium(`a watched view's roots move, with describe: ${describe}`, async (t) => {
    const site = await Site.start(t);
    await site.publisher.publish("world", row());
    const view = await site.publisher.openView("world", { name: "player", sparse: true, describe });
    await view.step(at(-3));
    const page = await visit(t, `${site.home}#watch=player`);
    await expectLegend(page, { "Item 0": 2, "Item 1": 2, [LEFT_OUT]: 4 });
    const spot = await locator(page, 70);
    await site.publisher.move("world", [2, 7], { positions: [20, 0, 9, 8, 0, -6] });
    await site.publisher.move("world", [6], { positions: [60, 0, 9] });
    await expectColours(page, [spot(20, -9), spot(8, 6), spot(60, -9)], [ORANGE, YELLOW, DIM]);
  });
}

inChromium("of a large scene it reads only what is near, and searches all if asked", async (t) => {
  const roots = Array.from({ length: 250_000 }, (_, id) => ({
    path: `/r/${id}`,
    id,
    asset: "post",
    position: [10 * (id % 500), 0, -10 * Math.floor(id / 500)],
  }));
  const post = { items: 2, heuristics: [{ type: "distance", thresholds: [25] }] };
  const hash = "#scene=world&x=1000&z=-1000";
  const { site, page } = await openMap(t, { assets: { post }, roots }, { hash });
  await expectLegend(page, { "Item 0": 21, [LEFT_OUT]: 249_979 });
  assert.ok(await page.$("[name=sparse]:checked"));
  assert.ok(site.delivered < 1e6, `${site.delivered} bytes`);

  for (const key of [249_999, "/r/123456"]) {
    await enter(page, "key", key);
    await expectText(page, "#root-path", new RegExp(`${key}$`));
    await expectText(page, "#explanation", /Reported\s+no/);
  }
  await fill(page, "key", "r/24999");
  await expectText(page, "#find-note", /^No root that the view reports/);
  await expectText(page, "#find-all", "Search the other 249,979 roots");
  await page.click("#find-all");
  await expectText(page, "#find-note", "And 5 more.");
  await expectText(page, "#suggestions", /^\/r\/24999\n\/r\/249990\n/);
});
