// The live map: its forms, its panel, its address, and its keys and gestures.
import assert from "node:assert/strict";
import {
  expectText,
  expectToFit,
  inBothBrowsers,
  inChromium,
  photograph,
  visit,
} from "./browsers.js";
import {
  boxOf,
  enter,
  expectAddress,
  expectColours,
  expectLegend,
  expectRoots,
  expectValue,
  fill,
  locator,
  openMap,
  pick,
  WHITE,
  YELLOW,
} from "./map-page.js";
import { row } from "./support.js";

const AT_ORIGIN = { "Item 0": 2, "Item 1": 2, "Item 2": 4 };

inBothBrowsers("a bad entry is blamed on its own field, and blocks nothing", async (t) => {
  const { site, page } = await openMap(t, row());
  await site.publisher.publish("small", row(3));
  for (const [name, value, form, message] of [
    ["y", "1e20", "camera", "Y must be a number from -1e15 to 1e15."],
    ["fov", "180", "camera", "Lens must be a number from 1 to 179."],
    ["bias", "-", "camera", "Bias must be a number from 0.001 to 1e6."],
    ["relative", "5", "options", "Relative must be a number from 0 to 0.999."],
  ]) {
    await enter(page, name, value);
    await expectText(page, `#${form}-error`, message);
  }
  await photograph(t, page, "map-errors");
  await pick(page, "#source", "scene=small");
  await expectRoots(page, 3);
  await expectText(page, "#options-error", "");
  await enter(page, "x", -10);
  await expectLegend(page, { "Item 0": 1, "Item 1": 2 });
  await expectValue(page, "[name=relative]", "0");
  await enter(page, "relative", 0.5);
  await expectAddress(page, ({ relative }) => assert.equal(relative, "0.5"));
});

inChromium("options that the daemon refuses can be corrected, even from an address", async (t) => {
  const { site, page } = await openMap(t, row());
  const tooMany = Array.from({ length: 65 }, (_, at) => at).join();
  await enter(page, "domains", tooMany);
  await expectText(page, "#options-error", /domains/);
  await expectValue(page, "[name=domains]", "imaging");

  const nonsense = "x=1e20&fov=wide&relative=5&span=0&root=/gone&override=0&override=0/a//b";
  await page.goto(`${site.home}#scene=world&domains=${tooMany}&${nonsense}`);
  await expectText(page, "#notice", /Cannot show world\s+domains/);
  await enter(page, "domains", "imaging");
  await expectLegend(page, { "Item 0": 2, "Item 1": 4, "Item 2": 2 });
  await expectText(page, "#options-error", /overrides/);
});

inChromium("the scene's domains are offered, and one that it lacks is named", async (t) => {
  const scene = row();
  scene.heuristics.near.domain = "physics";
  scene.roots[7].heuristics.push({ type: "distance", domain: "audio" });
  const { page } = await openMap(t, scene, { hash: "#scene=world&x=0" });
  for (const domain of ["physcis", "Physics"]) {
    await enter(page, "domains", domain);
    await expectText(page, "#domains-note", `This scene has no domain “${domain}”. It has:`);
  }
  await expectText(page, "#domains", /^audio\s*physics$/);
  await photograph(t, page, "map-domains");
  await page.click("#domains button:last-child");
  await expectLegend(page, AT_ORIGIN);
  await expectValue(page, "[name=domains]", "physics");
  await expectText(page, "#domains-note", "");
});

inChromium("the override menu shows what is in force", async (t) => {
  const scene = { ...row(2), overrides: { "/row": { mode: "noLOD" } } };
  scene.roots[1].items = ["a", "b"];
  scene.roots.push({ path: "/row/1/a/inner", items: 2 });
  const { page } = await openMap(t, scene);
  const open = async (path) => {
    await enter(page, "key", path);
    await expectText(page, "#root-path", path);
  };
  const choices = { "/row/0": "noOverride", "/row/1/a/inner": "1" };
  for (const [path, choice] of Object.entries(choices)) {
    await open(path);
    await pick(page, "#override", choice);
  }
  await expectLegend(page, { "Item 0": 1, "No item": 1, "Inactive or left out": 1 });
  await expectAddress(page, (_, hash) => assert.equal(hash.match(/override=/g).length, 2));
  for (const [path, choice] of Object.entries(choices)) {
    await open(path);
    await expectValue(page, "#override", choice);
    await pick(page, "#override", "");
  }
  await expectLegend(page, { "No item": 2, "Inactive or left out": 1 });
});

inBothBrowsers("parts of names are suggested, and a miss does not outlast its scene", async (t) => {
  const { site, page } = await openMap(t, row(20));
  const paths = ["/Fountain/Bench", "/Park/Fountains", "/Plaza/Fountain", "/Plaza/Lamp"];
  await site.publisher.publish("town", { roots: paths.map((path) => ({ path, items: 1 })) });
  await fill(page, "key", "row");
  await expectText(page, "#find-note", "And 14 more.");
  await enter(page, "key", "fountain");
  await expectText(page, "#find-note", "No root has “fountain” as its id or in its path.");

  await pick(page, "#source", "scene=town");
  await expectText(page, "#suggestions", paths.slice(0, 3).reverse().join("\n"));
  await expectText(page, "#find-note", "");
  await page.focus("[name=key]");
  await page.keyboard.press("Enter");
  await expectText(page, "#root-path", "/Plaza/Fountain");
  await photograph(t, page, "map-find");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expectText(page, "#root-path", "/Park/Fountains");
});

inChromium("the panel says when hysteresis, bias or the frustum is why", async (t) => {
  const sized = (extent) => [{ type: "screen_size", thresholds: [0.01], extent }];
  const roots = [
    { path: "/far", items: 2, heuristics: [{ type: "distance", thresholds: [50] }] },
    { path: "/sized", items: 2, heuristics: sized() },
    {
      path: "/empty",
      items: 2,
      heuristics: sized([
        [1, 1, 1],
        [0, 0, 0],
      ]),
    },
  ];
  const { page } = await openMap(t, { roots }, { hash: "#scene=world&z=40&distance=20&root=/far" });
  const expectFacts = (pattern) => expectText(page, "#explanation", pattern);
  await expectFacts(/Distance\s+40\s+Thresholds\s+50$/);
  await enter(page, "z", 60);
  await expectFacts(/item 0\n[^]*Distance\s+60\s+Thresholds\s+50\s+Hysteresis\s+holds it.*item 1$/);
  await photograph(t, page, "map-hysteresis");
  await enter(page, "bias", 2);
  await expectFacts(/Distance\s+60\s+Bias\s+2 makes that 30\s+Thresholds\s+50$/);

  await enter(page, "key", "/sized");
  await expectFacts(/Screen size\s+0.001104\s+Bias\s+2 makes that 0.004418\s+Thresholds\s+0.01$/);
  await enter(page, "heading", 180);
  await expectFacts(/Screen size\s+0: it is out of view/);
  await enter(page, "key", "/empty");
  await expectFacts(/Screen size\s+0: its extent is empty/);
});

inBothBrowsers("the address shares all that is shown", async (t) => {
  const scene = row();
  scene.roots[1].path = "/row/é & #1";
  const { site, page } = await openMap(t, scene);
  const entries = { x: "3.25", y: "1", heading: "70", fov: "45", bias: "1.5", relative: "0.1" };
  for (const [name, value] of Object.entries(entries)) await enter(page, name, value);
  await enter(page, "domains", "audio, imaging");
  await page.click("[name=blend]");
  await page.click("#zoom-in");
  await enter(page, "key", 1);
  await pick(page, "#override", "allLOD");
  const hash = await expectAddress(page, ({ override }, all) => (assert.ok(override), all));

  const other = await visit(t, site.home + hash, { width: 1100, height: 600 });
  await expectText(other, "#root-path", "/row/é & #1");
  await expectValue(other, "#override", "allLOD");
  for (const [name, value] of Object.entries({ ...entries, domains: "audio, imaging" })) {
    await expectValue(other, `[name=${name}]`, value);
  }
  assert.ok(await other.$("[name=blend]:checked"));
  await expectLegend(other, { "Item 0": 2, "Item 1": 3, "Item 2": 2, "All items": 1 });
  const { x, y, width, height } = await boxOf(other, "#map");
  await expectColours(other, [[x + width / 2, y + height / 2]], [WHITE]);
});

inBothBrowsers(
  "in a window of any size nothing overflows, and the panel leaves its root in sight",
  async (t) => {
    const scene = row();
    scene.roots[7].path = `/row/${"a-long-name".repeat(12)}`;
    const { site, page } = await openMap(t, scene);
    for (const [width, height] of [
      [320, 568],
      [600, 800],
      [568, 320],
      [1100, 600],
    ]) {
      await page.setViewport({ width, height });
      // The last root lies in the top right corner.
      const map = await boxOf(page, "#map");
      const span = Math.min(map.width, map.height);
      const frame = `east=${110 - map.width / 2}&north=${40 - map.height / 2}&span=${span}`;
      await page.goto(`${site.home}#scene=world&x=-500&override=0/row&${frame}`);
      await expectColours(page, [[map.right - 40, map.top + 40]], [YELLOW]);
      await page.mouse.click(map.right - 40, map.top + 40);
      await expectText(page, "#explanation", /Id\s+7/);
      await expectToFit(page, "header, header > *, main, aside, aside > *, #tools");

      const panel = await boxOf(page, "#inspector");
      const root = [width > 1000 ? panel.left - 20 : map.right - 40, map.top + 40];
      await expectColours(page, [root], [YELLOW]);
      assert.equal(await page.evaluate((at) => document.elementFromPoint(...at).id, root), "map");
      assert.ok(panel.top < height - 100 && map.height > 200 && map.width > 300);
      await photograph(t, page, `map-${width}`);
      await page.click("#dismiss");
    }
  },
);

inChromium("a pinch zooms about the fingers", async (t) => {
  const viewport = { width: 400, height: 700, hasTouch: true, isMobile: t.browser === "chromium" };
  const { page } = await openMap(t, row(), { viewport });
  const spot = await locator(page, 70);
  const before = await expectAddress(page, ({ span }) => (assert.ok(span), Number(span)));
  const [left, right] = [
    await page.touchscreen.touchStart(...spot(10, -15)),
    await page.touchscreen.touchStart(...spot(30, -15)),
  ];
  await left.move(...spot(0, -15));
  await right.move(...spot(40, -15));
  await left.end();
  await right.end();
  await expectAddress(page, ({ east, north, span }) => {
    const errors = [east - 27.5, north - -7.5, span - before / 2];
    assert.ok(Math.hypot(...errors) < 1, errors.join());
  });
  await expectText(page, "#inspector", "");
});

inBothBrowsers("the keyboard alone steers, pans, browses and closes", async (t) => {
  const { page } = await openMap(t, row(12));
  const press = async (key, times = 1) => {
    for (let i = 0; i < times; i++) await page.keyboard.press(key);
  };
  await press("Tab", 2);
  const outline = await page.$eval("#map:focus", (map) => getComputedStyle(map).outlineStyle);
  assert.equal(outline, "solid");

  for (const [key, path] of [
    ["p", "/row/11"],
    ["p", "/row/10"],
    ["n", "/row/11"],
    ["n", "/row/0"],
  ]) {
    await press(key);
    await expectText(page, "#root-path", path);
  }
  await press("Escape");
  await expectText(page, "#inspector", "");

  await press("f");
  await page.keyboard.down("Shift");
  await press("ArrowLeft", 3);
  await page.keyboard.up("Shift");
  await press("Enter");
  await expectText(page, "#root-path", "/row/4");

  await press("Escape");

  // Further than the map shows, so that it has to follow the camera.
  await press("f");
  await press("ArrowUp", 50);
  const map = await boxOf(page, "#map");
  await expectColours(page, [[map.x + map.width / 2 + 7, map.top + 64]], [WHITE]);
  await photograph(t, page, "map-keyboard");
  await press("c");
  await expectColours(page, [[map.x + map.width / 2 + 7, map.y + map.height / 2]], [WHITE]);
});
