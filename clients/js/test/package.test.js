import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { PACKAGE, row, scratch, Site } from "./support.js";

const run = promisify(execFile);

const PROGRAM = `
import { connect, type Selection } from "lodd";
import { cameraOf } from "lodd/three";
import { PerspectiveCamera } from "three";

declare const process: { argv: string[] };
const client = await connect(process.argv[2]);
const view = await client.openView("row", { budget: null, hysteresis: { relative: 0.1 } });
await view.step(cameraOf(new PerspectiveCamera()));
const selection: Selection | undefined = view.selections.get(2);
console.log(selection);
// @ts-expect-error: options are typed
void (() => view.set({ cull: "no" }));
client.close();
`;

test("the packed package installs elsewhere, with its types, and runs", async (t) => {
  const project = scratch(t);
  // dist/ is built already, and other tests are reading it.
  const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", project];
  const tarball = (await run("npm", pack, { cwd: PACKAGE })).stdout.trim();
  const { devDependencies } = JSON.parse(fs.readFileSync(path.join(PACKAGE, "package.json")));
  const peers = ["three", "@types/three"].map((name) => `${name}@${devDependencies[name]}`);
  fs.writeFileSync(path.join(project, "package.json"), '{"type": "module"}');
  fs.writeFileSync(path.join(project, "main.ts"), PROGRAM);
  const quietly = ["--prefer-offline", "--no-audit", "--no-fund"];
  await run("npm", ["install", ...quietly, `./${tarball}`, ...peers], { cwd: project });

  const tsc = path.join(PACKAGE, "node_modules/.bin/tsc");
  const flags = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"];
  await run(tsc, [...flags, "main.ts"], { cwd: project });

  const site = await Site.start(t);
  await site.publisher.publish("row", row());
  const { stdout } = await run(process.execPath, ["main.js", site.url], { cwd: project });
  assert.equal(stdout, "1\n");
});

test("the three.js benchmark prints one number", async () => {
  const { stdout } = await run(process.execPath, ["bench/three.mjs", "100"], { cwd: PACKAGE });
  assert.match(stdout, /^[1-9]\d*\n$/);
});
