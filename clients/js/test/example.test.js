import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { after, test } from "node:test";
import sirv from "sirv";
import { launch, photograph, visit } from "./chromium.js";
import { eventually, PACKAGE, Site } from "./support.js";

const browser = await launch();
const files = http.createServer(sirv(PACKAGE, { dev: true }));
await once(files.listen(0, "127.0.0.1"), "listening");
const origin = `http://127.0.0.1:${files.address().port}`;
after(async () => {
  await browser.close();
  files.close();
});

function openExample(t, site) {
  return visit(t, browser, `${origin}/example/?lodd=${site.url}`, { width: 720, height: 440 });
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

async function pan(page) {
  await page.mouse.move(360, 220);
  await page.mouse.down();
  await page.mouse.move(380, 290, { steps: 2 });
  await page.mouse.up();
}

test("the example cross-fades as the camera moves, across a cut and a restart", async (t) => {
  const site = await Site.start(t, { allowed_origins: [origin] });
  const page = await openExample(t, site);
  let before = await expectRightItems(page);
  assert.ok(before.flat().some((opacity) => opacity > 0 && opacity < 1));
  await photograph(page, "three");

  for (const upset of [() => {}, () => site.cut(), () => site.restart("SIGKILL")]) {
    await upset();
    await pan(page);
    site.reachable = true;
    const now = await expectRightItems(page);
    assert.notDeepEqual(now, before);
    before = now;
  }
});

test("a daemon that does not allow the example's origin refuses it", async (t) => {
  const site = await Site.start(t);
  const page = await openExample(t, site);
  await page.getByText("cannot connect").waitFor();
  assert.match(await (await fetch(`${site.home}metrics`)).text(), /^lodd_refused_http_total 1$/m);
});
