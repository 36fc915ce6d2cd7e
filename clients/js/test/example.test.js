import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { after } from "node:test";
import sirv from "sirv";
import {
  drag,
  expectText,
  expectToFit,
  inBothBrowsers,
  inChromium,
  photograph,
  visit,
} from "./browsers.js";
import { eventually, PACKAGE, Site, withTokens } from "./support.js";

const files = http.createServer(sirv(PACKAGE, { dev: true }));
await once(files.listen(0, "127.0.0.1"), "listening");
const { port } = files.address();
after(() => {
  files.close();
  files.closeAllConnections();
});

/** The origins that the example's own configuration allows, at the port that it has here. */
const allowed_origins = JSON.parse(
  fs
    .readFileSync(path.join(PACKAGE, "example/lodd.yaml"), "utf8")
    .match(/^allowed_origins: (.*)/m)[1]
    .replaceAll("7463", port),
);

function openExample(t, url, { host = "127.0.0.1", viewport = { width: 720, height: 440 } } = {}) {
  return visit(t, `http://${host}:${port}/example/?lodd=${url}`, viewport);
}

/** Runs in the page: each object's distance, and the opacity of each level that it shows. */
async function survey() {
  const { camera, field } = await import("/example/main.js");
  return field.children.map((lod) => ({
    distance: lod.position.distanceTo(camera.position),
    opacities: lod.levels.map(({ object }) => (object.visible ? object.material.opacity : 0)),
  }));
}

/** Waits until every object shows what its distance calls for, and gives those opacities. */
function expectRightItems(page) {
  return eventually(async () => {
    const objects = await page.evaluate(survey);
    const clamp = (value) => Math.min(Math.max(value, 0), 1);
    for (const { distance, opacities } of objects) {
      const level = [22, 38, 58].reduce((sum, at) => sum + clamp((distance - at) / (0.2 * at)), 0);
      assert.ok(opacities.includes(1), "one level is always solid");
      opacities.forEach((opacity, item) => {
        const wanted = clamp(2 * (1 - Math.abs(level - item)));
        assert.ok(Math.abs(opacity - wanted) < 0.04, `${opacities} at ${distance}`);
      });
    }
    return objects.map(({ opacities }) => opacities);
  });
}

inBothBrowsers(
  "the example cross-fades as the camera moves, across a cut and a restart",
  async (t) => {
    const site = await Site.start(t, { allowed_origins });
    const page = await openExample(t, site.url);
    let before = await expectRightItems(page);
    assert.ok(before.flat().some((opacity) => opacity > 0 && opacity < 1));
    // Headless Firefox may have no WebGL. The example then runs all the same, but draws nothing.
    if (t.browser === "chromium") await expectText(page, "#no-webgl", "");
    await photograph(t, page, "three");

    for (const upset of [() => {}, () => site.cut(), () => site.restart("SIGKILL")]) {
      await upset();
      await drag(page, [360, 220], [380, 290], 2);
      site.reachable = true;
      const now = await expectRightItems(page);
      assert.notDeepEqual(now, before);
      before = now;
    }
  },
);

inBothBrowsers("the example waits for its daemon, at localhost and on a phone", async (t) => {
  const site = await Site.start(t, { allowed_origins });
  await site.stop();
  const phone = { isMobile: t.browser === "chromium", hasTouch: t.browser === "chromium" };
  const viewport = { ...phone, width: 568, height: 320 };
  const page = await openExample(t, site.url, { host: "localhost", viewport });
  await expectText(page, "#status", /^No daemon answers at ws:.*lodd --config/);
  await page.setViewport({ ...phone, width: 320, height: 568 });
  await expectToFit(page, "p, canvas");
  assert.equal(await page.evaluate(() => innerWidth), 320);
  await photograph(t, page, "three-phone");
  await site.launch();
  await expectText(page, "#status", /^lodd chooses/);
  await expectRightItems(page);
});

inChromium("the example tells one cause of failure from another", async (t) => {
  const [config, { token }] = withTokens(t, { token: {} });
  const strict = await Site.start(t);
  const locked = await Site.start(t, { ...config, allowed_origins }, { token });
  const viewport = { width: 320, height: 200 };
  for (const [url, cause] of [
    [
      strict.url,
      new RegExp(`refuses this page. Is http://127.0.0.1:${port} in its allowed_origins`),
    ],
    [locked.url, /needs a token/],
    ["ftp://127.0.0.1", /^ftp:.* is not a WebSocket's address/],
  ]) {
    await expectText(await openExample(t, url, { viewport }), "#status", cause);
  }
});
