// The live map: what it draws, and how it follows the daemon.
import assert from "node:assert/strict";
import { drag, expectText, inBothBrowsers, inChromium, photograph, visit } from "./browsers.js";
import {
  enter,
  expectAddress,
  expectColours,
  expectLegend,
  expectOptions,
  expectRoots,
  expectValue,
  fill,
  locator,
  openMap,
  ORANGE,
  pick,
  PURPLE,
  WHITE,
  YELLOW,
} from "./map-page.js";
import { at, row, Site, withTokens } from "./support.js";

inBothBrowsers("dragging the camera recolours the roots, which move and go", async (t) => {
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
  inChromium(`turning the camera shows detail where it looks, with ${up} up`, async (t) => {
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

inChromium("a scene that is replaced by one with another up axis is laid out anew", async (t) => {
  const { site, page } = await openMap(t, row());
  const scene = { ...row(), meta: { up_axis: "Z" } };
  for (const root of scene.roots) root.position = [0, root.position[0], 0];
  await site.publisher.publish("world", scene);
  const spot = await locator(page, 0, 70);
  await expectColours(page, [spot(0, 30), spot(0, 20)], [YELLOW, ORANGE]);
  await site.publisher.register("world", { meta: { up_axis: "Y" } });
  await expectValue(page, "[name=y]", "40");
});

inChromium("domains, hysteresis and blending can be set", async (t) => {
  const scene = row();
  Object.assign(scene.heuristics.near, { domain: "physics", blend_thresholds: [19, 39] });
  const { page } = await openMap(t, scene);
  await expectLegend(page, { "Item 0": 8 });
  await enter(page, "x", 2);
  await enter(page, "domains", "audio, physics");
  await expectLegend(page, { "Item 0": 2, "Item 1": 2, "Item 2": 4 });

  await enter(page, "key", "/row/2");
  await page.click("[name=blend]");
  await expectText(page, "#explanation", /item 0\.75\n/);
  await enter(page, "distance", 1);
  await enter(page, "x", -5);
  await expectText(page, "#explanation", /item 1\n/);
  await enter(page, "x", 4);
  await expectText(page, "#explanation", /item 0\.5\n/);
});

inBothBrowsers(
  "a root explains itself, takes an override, and has its name shown as text",
  async (t) => {
    const name = `<script>alert(1)<img src=x onerror="alert(2)">`;
    const scene = row();
    scene.heuristics[name] = scene.heuristics.near;
    Object.assign(scene.roots[1], {
      path: `/${name}`,
      items: ["a", name, "c"],
      heuristics: [name],
    });
    const { site, page } = await openMap(t, scene);
    await site.publisher.publish(name, row(1));
    await site.publisher.openView(name, { name });
    await expectOptions(page, "#source", [name, "world", `${name}, in ${name}`]);

    const spot = await locator(page, 70);
    await page.mouse.click(...spot(10));
    await expectText(page, "#root-path", `/${name}`);
    await expectText(page, "#explanation", /Distance\s+25\s+Thresholds\s+15 · 35/);
    assert.ok(
      (await page.$eval("#explanation", (it) => it.innerText)).includes(`item 1 (${name})`),
    );
    assert.equal(await page.$("body script, main img, aside img"), null);
    await expectColours(page, [spot(10, -15).map(Math.floor)], [ORANGE]);
    await photograph(t, page, "map-explain");

    await pick(page, "#override", "allLOD");
    await expectText(
      page,
      "#explanation",
      /all items\s+Because\s+the view has the override allLOD/,
    );
    await expectColours(page, [spot(10)], [WHITE]);
    await pick(page, "#override", "");
    await expectColours(page, [spot(10)], [ORANGE]);
  },
);

inBothBrowsers("it says when it is disconnected, and survives a cut and a restart", async (t) => {
  const { site, page } = await openMap(t, row());
  await enter(page, "x", 0);
  await expectLegend(page, { "Item 0": 2, "Item 1": 2, "Item 2": 4 });

  site.cut();
  await expectText(page, "#notice-title", "Disconnected");
  await photograph(t, page, "map-disconnected");
  await enter(page, "x", 31);
  site.reachable = true;
  await expectLegend(page, { "Item 0": 3, "Item 1": 4, "Item 2": 1 });
  await expectText(page, "#notice", "");

  await site.stop();
  await expectText(page, "#state", "Disconnected");
  await site.launch();
  await site.publisher.register("world", { remove: [7] });
  await expectLegend(page, { "Item 0": 3, "Item 1": 4 });
  await expectText(page, "#state", "Connected");
});

inBothBrowsers(
  "it watches another client's view, its camera, and whether it is there",
  async (t) => {
    const { site, page } = await openMap(t, row());
    const owner = await site.connect();
    const view = await owner.openView("world", { name: "player", sparse: true });
    await pick(page, "#source", "watch=player&scene=world");
    await expectText(page, "#watching", /no camera yet/);
    await view.step(at(0));
    await expectLegend(page, { "Item 0": 2, "Item 1": 2, "Inactive or left out": 4 });
    await expectText(page, "#camera", "");

    const spot = await locator(page, 70);
    const rim = (east, north) => spot(east, north).map((value, axis) => value + [0, 7][axis]);
    const lens = { fov_y: 40, aspect: 1.5, near: 1, far: 30 };
    await view.step({ position: [31, 0, -2], rotation: [0, -1, 0, 2], lens });
    await expectLegend(page, { "Item 0": 3, "Item 1": 4, "Inactive or left out": 1 });
    await expectColours(page, [rim(31, 2)], [WHITE]);
    await page.mouse.click(...spot(60));
    await expectText(page, "#explanation", /Distance\s+29.07/);
    await photograph(t, page, "map-watch");

    // This changes no selection.
    await view.step({ cameras: [at(32), { position: [32, 0, 9] }] });
    await expectText(page, "#explanation", /Distance\s+28\n/);
    await expectText(page, "#watching", /first of its 2 eyes is at 32 · 0 · 0/);
    await expectColours(page, [rim(32, 0), rim(32, -9)], [WHITE, WHITE]);
    view.close();
    await expectText(page, "#notice-title", "Waiting for the view");
  },
);

inChromium("it says when a watched view's owner has gone", async (t) => {
  const site = await Site.start(t);
  await site.publisher.publish("world", row());
  const view = await (await site.connect()).openView("world", { name: "player" });
  await view.step(at(0));
  const page = await visit(t, `${site.directHome}#watch=player`);
  await expectRoots(page, 8);
  site.cut();
  await expectText(page, "#notice-title", "The view's owner has disconnected");
  site.reachable = true;
  await expectText(page, "#notice", "");
});

inBothBrowsers("no token strands it: it gives the cause, and takes another", async (t) => {
  const [config, secrets] = withTokens(t, { admin: {}, other: { scenes: ["elsewhere"] } });
  const site = await Site.start(
    t,
    { ...config, limits: { hello_size: 256 } },
    { token: secrets.admin },
  );
  await site.publisher.publish("world", row());
  const page = await visit(t, site.home);
  await expectText(page, "#notice-title", "This daemon needs a token");
  await photograph(t, page, "map-token");
  await enter(page, "token", `${secrets.admin}?`);
  await expectText(page, "#notice-text", "It refused the one given.");

  const paste = async (text) => {
    await page.$eval("[name=token]", (input, value) => (input.value = value), text);
    await page.click("#sign-in button");
  };
  await paste("x".repeat(5000));
  await expectText(page, "#sign-in-error", /at most 1,024 characters, and that had 5,000/);
  await paste("x".repeat(300));
  await expectText(page, "#notice-text", /only 256 bytes may come before a hello/);
  await enter(page, "token", secrets.other);
  await expectText(page, "#notice-title", "No scenes for this token");
  await photograph(t, page, "map-no-scenes");
  await enter(page, "token", secrets.admin);
  await expectRoots(page, 8);
  await expectAddress(page, ({ scene }, hash) => assert.ok(scene && !hash.includes("secret")));

  await page.click("#sign-out");
  await expectText(page, "#notice-text", "A viewer's token is enough.");
  await expectText(page, "#root-count", "–");
  await enter(page, "token", secrets.other);
  await expectText(page, "#notice-title", "Cannot show world");
  await enter(page, "token", secrets.admin);
  await expectRoots(page, 8);
});

inChromium("it waits for a first scene, and never picks one that is being staged", async (t) => {
  const site = await Site.start(t);
  const page = await visit(t, site.home);
  await expectText(page, "#notice", /No scenes yet\s+Publish one/);
  await site.publisher.register("town~1", { ...row(), keep: "connection" });
  await expectOptions(page, "#source", ["town~1"]);
  await expectText(page, "#notice-text", /being published/);
  await expectValue(page, "#source", "");
  await site.publisher.call("scene.replace", { scene: "town", from: "town~1" });
  await expectRoots(page, 8);
  await expectValue(page, "#source", "scene=town");
});

inChromium(
  "the frame, the panel and its menu follow a scene that is replaced or dropped",
  async (t) => {
    const { site, page } = await openMap(t, row());
    await enter(page, "key", "/row/2");
    await expectText(page, "#explanation", /Distance\s+15\n[^]*Id\s+2/);

    const wider = row();
    for (const root of wider.roots) {
      Object.assign(root, { id: 7 - root.id, items: ["fine", "rough"] });
      root.position = [5000 + 2 * root.position[0], 0, 0];
    }
    await site.publisher.publish("world", wider);
    const spot = await locator(page, 140);
    await expectColours(page, [spot(0), spot(60), spot(140)], [ORANGE, YELLOW, ORANGE]);
    await expectText(page, "#explanation", /item 1 \(rough\)[^]*Distance\s+30\n[^]*Id\s+5/);
    await expectOptions(page, "#override", [
      "None",
      "Show item 0 (fine)",
      "Show item 1 (rough)",
      "Show all items",
      "Show no item",
      "Ignore other overrides",
    ]);

    // This changes no selection and no root.
    await site.publisher.register("world", {
      heuristics: { near: { type: "distance", thresholds: [16] } },
    });
    await expectText(page, "#explanation", /Thresholds\s+16\n/);

    await fill(page, "key", "row/7");
    await expectText(page, "#suggestions", "/row/7");
    await site.publisher.call("scene.drop", { scene: "world" });
    await expectText(page, "#inspector", "");
    await expectText(page, "#suggestions", "");
    await expectRoots(page, 0);
    await expectText(page, "#notice-title", "Waiting for the view");
    await site.publisher.publish("world", row());
    await expectColours(page, [spot(0), spot(60), spot(120)], [PURPLE, YELLOW, ORANGE]);
  },
);

inChromium("it shows 100,000 roots as the daemon selects them", async (t) => {
  const roots = Array.from({ length: 100_000 }, (_, id) => ({
    path: `/r/${id}`,
    id,
    items: 4,
    heuristics: ["far"],
    position: [10 * (id % 400), 0, -10 * Math.floor(id / 400)],
  }));
  const heuristics = { far: { type: "distance", thresholds: [150, 400, 900] } };
  const { site, page } = await openMap(t, { heuristics, roots });
  const spot = await locator(page, 3990, 2490);
  // The meter shows each second's changes for only a second.
  await page.$eval("#change-rate", (meter) => {
    const note = () => /^[1-9]/.test(meter.textContent) && (meter.dataset.hasCounted = "");
    new MutationObserver(note).observe(meter, { childList: true });
  });
  await drag(page, spot(1995, 1245), spot(1200, 900), 30);
  await page.waitForSelector("#change-rate[data-has-counted]");
  await enter(page, "x", 1201);
  await enter(page, "z", -902);

  const { selections } = await site.publisher.evaluate("world", { position: [1201, 0, -902] });
  const counts = {};
  for (const item of selections.values())
    counts[`Item ${item}`] = (counts[`Item ${item}`] ?? 0) + 1;
  await expectLegend(page, counts);
  await expectColours(page, [spot(1200, 800), spot(1200, 600)], [YELLOW, ORANGE]);
  await photograph(t, page, "map-100k");
});
