// Owned roots go with their connection, and the client brings them back with the next.
import assert from "node:assert/strict";
import { test } from "node:test";
import { at, eventually, next, row, Site } from "./support.js";

async function rootsOf({ publisher }, scene = "row") {
  const { roots } = await publisher.call("scene.get", { scene });
  return new Map(roots.map((root) => [root.path, root]));
}

const expectPaths = (site, paths) =>
  eventually(async () => assert.deepEqual([...(await rootsOf(site)).keys()].sort(), paths));

async function ownerOf(t, paths) {
  const site = await Site.start(t);
  await site.publisher.publish("row", { ...row(1), assets: { man: { items: ["near", "far"] } } });
  const client = await site.connect();
  const roots = paths.map((path, at) => ({ path, id: 10 + at, asset: "man" }));
  await client.register("row", { roots, owned: true });
  return { site, client };
}

test("owned roots return after a cut or a restart, as their owner left them", async (t) => {
  const paths = ["/a", "/a/near/hat", "/b", "/b/near/hat", "/c/d", "/kept", "/taken", "/e"];
  const { site, client } = await ownerOf(t, paths);
  const transforms = Float64Array.of(0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 5, 0, 0, 1);
  await client.move("row", [11], { positions: [1, 2, 3] });
  const moving = client.move("row", Uint32Array.of(10), { transforms });
  transforms.fill(0);
  await moving;
  await client.move("row", ["/a"], { positions: [9, 0, 9] });
  await client.register("row", { update: [{ id: 17, data: "tired", asset: null }] });
  await client.register("row", { remove: [12], remove_below: ["/c"] });
  await client.register("row", { roots: [{ path: "/kept", id: 15, items: 1 }] });
  await assert.rejects(client.register("row", { remove: [10], if_revision: 1 }), {
    code: "conflict",
  });
  await site.publisher.register("row", { remove: ["/taken"] });
  const { missing, revision } = await client.move("row", [16, 17], {
    positions: [0, 0, 0, 4, 4, 4],
  });
  assert.deepEqual(missing, [16]);
  await client.evaluate("row", at(0, { after: revision }));
  const before = await rootsOf(site);
  assert.equal(before.size, 5);

  site.cut();
  await expectPaths(site, ["/kept", "/row/0"]);
  site.reachable = true;
  await eventually(async () => assert.deepEqual(await rootsOf(site), before));
  await site.restart();
  await eventually(async () => assert.deepEqual(await rootsOf(site), before));

  site.cut();
  await expectPaths(site, ["/kept", "/row/0"]);
  const early = new Promise((resolve) => {
    const moveAtOnce = () => resolve(client.move("row", [17], { positions: [6, 6, 6] }));
    client.on("state", (state) => state === "connected" && moveAtOnce());
  });
  site.reachable = true;
  assert.deepEqual((await early).missing, []);
  assert.deepEqual((await rootsOf(site)).get("/e").position, [6, 6, 6]);
  client.close();
  await expectPaths(site, ["/kept", "/row/0"]);
});

test("owned roots that are refused are reported, and tried again", async (t) => {
  const { site, client } = await ownerOf(t, ["/a"]);
  site.cut();
  await expectPaths(site, ["/row/0"]);
  await site.publisher.register("row", { assets: { man: null } });
  client.on("unrestored", () => {});
  site.reachable = true;
  const { scene, error } = await next(client, "unrestored");
  assert.deepEqual([scene, /man/.test(error.message)], ["row", true]);
  await client.move("row", [10], { positions: [1, 2, 3] });
  await site.publisher.register("row", { assets: { man: { items: 1 } } });
  await eventually(async () =>
    assert.deepEqual((await rootsOf(site)).get("/a").position, [1, 2, 3]),
  );
});

test("owned roots wait for another's scene, and do not create it", async (t) => {
  const { site, client } = await ownerOf(t, ["/a"]);
  site.cut();
  await site.publisher.call("scene.drop", { scene: "row" });
  client.on("unrestored", () => {});
  site.reachable = true;
  assert.equal((await next(client, "unrestored")).error.code, "not_found");
  await site.publisher.register("row", { assets: { man: { items: 1 } }, keep: "memory" });
  await expectPaths(site, ["/a"]);
});

test("a scene that went with the daemon is made again, but not one that was dropped", async (t) => {
  const { site, client } = await ownerOf(t, ["/a"]);
  await client.call("scene.drop", { scene: "row" });
  await client.register("crowd", { ...row(3), owned: true, keep: "memory" });
  await site.restart();
  await eventually(async () => {
    const scenes = await client.call("scene.list", {});
    assert.deepEqual(
      scenes.map(({ scene, roots, keep }) => [scene, roots, keep]),
      [["crowd", 3, "memory"]],
    );
  });
});
