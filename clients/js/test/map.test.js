import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, photograph, visit } from "./chromium.js";
import { at, eventually, row, Site, withToken } from "./support.js";

const browser = await launch();
after(() => browser.close());

const [YELLOW, ORANGE, PURPLE, WHITE] = ["255,216,77", "255,122,89", "190,104,232", "255,255,255"];

async function openMap(t, scene, options) {
  const site = await Site.start(t);
  await site.publisher.publish("world", scene, options);
  const page = await visit(t, browser, site.home);
  await expectText(page, "#root-count", scene.roots.length.toLocaleString("en"));
  return { site, page };
}

function expectText(page, selector, text) {
  const compare = text instanceof RegExp ? assert.match : assert.equal;
  return eventually(async () => compare(await page.innerText(selector), text));
}

/** `counts` are the legend's rows that are not 0. */
function expectLegend(page, counts) {
  return eventually(async () => {
    const rows = await page.$$eval("#legend li:not([hidden])", (all) =>
      all.map(({ children: [label, count] }) => [label.textContent, count.textContent]),
    );
    const shown = rows.map(([label, count]) => [label, Number(count.replaceAll(",", ""))]);
    assert.deepEqual(Object.fromEntries(shown.filter(([, count]) => count > 0)), counts);
  });
}

/** Where places lie on the page, when the map has just fitted a scene of this size. */
async function locator(page, width, height = 0) {
  const box = await page.locator("#map").boundingBox();
  const scale = 0.86 * Math.min(box.width / width, box.height / height);
  return (east, north = 0) => [
    box.x + box.width / 2 + (east - width / 2) * scale,
    box.y + box.height / 2 - (north - height / 2) * scale,
  ];
}

function expectColours(page, spots, colours) {
  const read = (canvas, all) =>
    all.map(([x, y]) => {
      const box = canvas.getBoundingClientRect();
      return canvas
        .getContext("2d")
        .getImageData(x - box.x, y - box.y, 1, 1)
        .data.slice(0, 3)
        .join();
    });
  return eventually(async () => assert.deepEqual(await page.$eval("#map", read, spots), colours));
}

async function drag(page, from, to, steps = 5) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps });
  await page.mouse.up();
}

async function enter(page, name, value) {
  await page.waitForSelector(`form:not([inert]) [name=${name}]`);
  await page.fill(`[name=${name}]`, String(value));
  await page.press(`[name=${name}]`, "Enter");
  await page.locator(`[name=${name}]`).blur();
}

test("dragging the camera recolours the roots, which move and go", async (t) => {
  const { site, page } = await openMap(t, row());
  const spot = await locator(page, 70);
  await drag(page, spot(35), spot(3));
  await expectLegend(page, { "Item 0": 2, "Item 1": 2, "Item 2": 4 });
  await expectColours(page, [spot(10), spot(20), spot(40)], [YELLOW, ORANGE, PURPLE]);
  await expectText(page, "#round-trip", /^\d+\.\d ms$/);

  await site.publisher.move("world", [7], { positions: [3, 0, 8] });
  await site.publisher.register("world", { remove: [2] });
  await expectLegend(page, { "Item 0": 3, "Item 1": 1, "Item 2": 3 });
  await expectColours(page, [spot(3, -8), spot(60)], [YELLOW, PURPLE]);
});

for (const up of ["Y", "Z"]) {
  test(`turning the camera shows detail where it looks, with ${up} up`, async (t) => {
    const places = [
      [10, 20],
      [20, 10],
      [10, 0],
      [0, 10],
    ];
    const { page } = await openMap(t, {
      meta: { up_axis: up },
      roots: places.map(([east, north], id) => ({
        path: `/${id}`,
        items: 2,
        heuristics: [{ type: "screen_size", thresholds: [0.001] }],
        position: up === "Y" ? [east, 5, -north] : [east, north, 5],
      })),
    });
    const spot = await locator(page, 20, 20);
    const spots = places.map((place) => spot(...place));
    await expectColours(page, spots, [YELLOW, ORANGE, ORANGE, ORANGE]);
    const [x, y] = spot(10, 10);
    await drag(page, [x, y - 52], [x + 80, y]);
    await expectColours(page, spots, [ORANGE, YELLOW, ORANGE, ORANGE]);
    for (let i = 0; i < 18; i++) await page.keyboard.press("ArrowRight");
    await expectColours(page, spots, [ORANGE, ORANGE, YELLOW, ORANGE]);
  });
}

test("a scene that is replaced by one with another up axis is laid out anew", async (t) => {
  const { site, page } = await openMap(t, row());
  const scene = { ...row(), meta: { up_axis: "Z" } };
  for (const root of scene.roots) root.position = [0, root.position[0], 0];
  await site.publisher.publish("world", scene);
  const spot = await locator(page, 0, 70);
  await expectColours(page, [spot(0, 30), spot(0, 20)], [YELLOW, ORANGE]);
});

test("domains, hysteresis and blending can be set", async (t) => {
  const scene = row();
  Object.assign(scene.heuristics.near, { domain: "physics", blend_thresholds: [19, 39] });
  const { page } = await openMap(t, scene);
  await expectLegend(page, { "Item 0": 8 });
  await enter(page, "x", 2);
  await enter(page, "domains", "audio, physics");
  await expectLegend(page, { "Item 0": 2, "Item 1": 2, "Item 2": 4 });

  await enter(page, "key", "/row/2");
  await page.check("[name=blend]");
  await expectText(page, "#explanation", /item 0\.75\n/);
  await enter(page, "distance", 1);
  await enter(page, "x", -5);
  await expectText(page, "#explanation", /item 1\n/);
  await enter(page, "x", 4);
  await expectText(page, "#explanation", /item 0\.5\n/);
});

test("a root explains itself, takes an override, and has its name shown as text", async (t) => {
  const name = `<script>alert(1)<img src=x onerror="alert(2)">`;
  const scene = row();
  scene.heuristics[name] = scene.heuristics.near;
  Object.assign(scene.roots[1], { path: `/${name}`, items: ["a", name, "c"], heuristics: [name] });
  const { site, page } = await openMap(t, scene);
  await site.publisher.publish(name, row(1));
  await site.publisher.openView(name, { name });
  await eventually(async () => {
    assert.deepEqual(await page.locator("#source option").allTextContents(), [name, "world", name]);
  });

  const spot = await locator(page, 70);
  await page.mouse.click(...spot(10));
  await expectText(page, "#root-path", `/${name}`);
  await expectText(page, "#explanation", /Distance\s+25\s+Thresholds\s+15 · 35/);
  assert.ok((await page.innerText("#explanation")).includes(`item 1 (${name})`));
  assert.equal(await page.locator("body script, main img").count(), 0);
  await expectColours(page, [spot(10, -15).map(Math.floor)], [ORANGE]);
  await photograph(page, "map-explain");

  await page.selectOption("#override", "allLOD");
  await expectText(page, "#explanation", /all items\s+Because\s+the view has the override allLOD/);
  await expectColours(page, [spot(10)], [WHITE]);
  await page.selectOption("#override", "");
  await expectColours(page, [spot(10)], [ORANGE]);
});

test("it says when it is disconnected, and survives a cut and a restart", async (t) => {
  const { site, page } = await openMap(t, row());
  await enter(page, "x", 0);
  await expectLegend(page, { "Item 0": 2, "Item 1": 2, "Item 2": 4 });

  site.cut();
  await expectText(page, "#notice-title", "Disconnected");
  await photograph(page, "map-disconnected");
  await enter(page, "x", 31);
  site.reachable = true;
  await expectLegend(page, { "Item 0": 3, "Item 1": 4, "Item 2": 1 });
  await page.locator("#notice").waitFor({ state: "hidden" });

  await site.stop();
  await expectText(page, "#state", "Disconnected");
  await site.launch();
  await site.publisher.register("world", { remove: [7] });
  await expectLegend(page, { "Item 0": 3, "Item 1": 4 });
  await expectText(page, "#state", "Connected");
});

test("it watches another client's named view", async (t) => {
  const { site, page } = await openMap(t, row());
  const view = await site.publisher.openView("world", { name: "player", sparse: true });
  await view.step(at(0));
  await page.selectOption("#source", "watch=player");
  await expectLegend(page, { "Item 0": 2, "Item 1": 2, "Inactive or left out": 4 });
  await view.step(at(31));
  await expectLegend(page, { "Item 0": 3, "Item 1": 4, "Inactive or left out": 1 });
  assert.equal(await page.isVisible("#camera"), false);
  await enter(page, "key", 7);
  await expectText(page, "#explanation", /Distance\s+39/);
  view.close();
  await expectText(page, "#notice-title", "Waiting for the view");
});

test("it asks for a token, and says when there is nothing to show", async (t) => {
  const [config, { token }] = withToken(t);
  const site = await Site.start(t, config, { token });
  const page = await visit(t, browser, site.home);
  await expectText(page, "#notice-title", "This daemon needs a token");
  await photograph(page, "map-token");
  await enter(page, "token", `${token}?`);
  await expectText(page, "#notice-text", "It refused the one given.");
  await page.fill("[name=token]", token);
  await page.click("#sign-in button");
  await expectText(page, "#notice-title", "No scenes yet");
  await site.publisher.publish("world", row());
  await expectText(page, "#root-count", "8");
  assert.ok(!page.url().includes("secret"));
});

test("it shows 100,000 roots as the daemon selects them", async (t) => {
  const roots = Array.from({ length: 100_000 }, (_, id) => ({
    path: `/r/${id}`,
    id,
    items: 4,
    heuristics: ["far"],
    position: [10 * (id % 400), 0, -10 * Math.floor(id / 400)],
  }));
  const heuristics = { far: { type: "distance", thresholds: [150, 400, 900] } };
  const { site, page } = await openMap(t, { heuristics, roots }, { keep: "memory" });
  const spot = await locator(page, 3990, 2490);
  await drag(page, spot(1995, 1245), spot(1200, 900), 30);
  await expectText(page, "#change-rate", /^[1-9]/);
  await enter(page, "x", 1201);
  await enter(page, "z", -902);

  const { selections } = await site.publisher.evaluate("world", { position: [1201, 0, -902] });
  const counts = {};
  for (const item of selections.values())
    counts[`Item ${item}`] = (counts[`Item ${item}`] ?? 0) + 1;
  await expectLegend(page, counts);
  await expectColours(page, [spot(1200, 800), spot(1200, 600)], [YELLOW, ORANGE]);
  await photograph(page, "map-100k");
});
