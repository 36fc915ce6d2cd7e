// The streamer beside 3DTilesRendererJS, on one tileset, in headless Chromium, behind a slow link.
//
//     node bench/streaming.mjs LODD [LEVELS OF TILES] [ROUNDS]
//
// Prints the medians. The main thread's time is processor time, and includes parsing what arrives.
// What a frame of the page costs with no viewer is taken off it.
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";
import { serve } from "../town/server.js";
import { behindLink } from "./link.js";
import { glbOf, tileset } from "./terrain.js";

const ROUND_TRIP_MS = 80;
const PAGE = "/bench/streaming-page.js";
const VIEWERS = ["lodd", "3DTilesRendererJS"];

let requests = 0;

const [program, levels = "10", rounds = "3"] = process.argv.slice(2);
if (!program || !(Number(levels) >= 1 && Number(rounds) >= 1)) {
  console.error("usage: node bench/streaming.mjs LODD [LEVELS OF TILES] [ROUNDS]");
  process.exit(2);
}

/**
 * Gives the daemon's HTTP address.
 * @param {Buffer} json
 * @returns {Promise<string>}
 */
function launchDaemon(json) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "lodd-bench-"));
  const file = path.join(folder, "tileset.json");
  fs.writeFileSync(file, json);
  const flags = ["--in-memory", "--http", "127.0.0.1:0", "--scene", `terrain=${file}`];
  const lodd = spawn(program, flags, { stdio: ["ignore", "ignore", "pipe"] });
  process.on("exit", () => {
    lodd.kill();
    fs.rmSync(folder, { recursive: true });
  });
  let log = "";
  return new Promise((resolve, reject) => {
    lodd.on("error", reject).on("close", () => reject(new Error(`lodd exited:\n${log}`)));
    lodd.stderr.on("data", (text) => {
      if ((log += text).includes("info: ready"))
        resolve(`http://${log.match(/http on (\S+)/)?.[1]}`);
    });
  });
}

/**
 * @param {import("puppeteer-core").Browser} browser
 * @param {string} home
 * @param {string} viewer
 * @returns {Promise<Record<string, number>>}
 */
async function measure(browser, home, viewer) {
  const context = await browser.createBrowserContext();
  const page = await context.newPage();
  await page.goto(`${home}bench/streaming.html`);
  /** @type {(name: string, argument: unknown) => Promise<any>} */
  const call = (name, argument) =>
    page.evaluate(async (url, key, it) => (await import(url))[key](it), PAGE, name, argument);
  const session = await page.createCDPSession();
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  };
  let floor = 0;
  const perFrame = async (/** @type {object} */ how) => {
    const before = await busy();
    const frames = await call("run", how);
    return Math.max(((await busy()) - before) / frames - floor, 0);
  };

  // The first run warms the page up.
  await perFrame({});
  floor = await perFrame({});
  const beforeOpening = requests;
  const { first, full, tiles } = await call("open", viewer);
  const opening = requests - beforeOpening;
  // Prefetching ends meanwhile.
  for (let seen = -1; seen < requests; await sleep(2000)) seen = requests;
  const resting = await perFrame({});
  const beforeFlight = requests;
  const figures = {
    "Tiles drawn in the first full frame": tiles,
    "Files requested by then": opening,
    "To the first frame, ms": first,
    "To the first full frame, ms": full,
    "Main thread at rest, without rendering, ms a frame": resting,
    "Main thread in flight, without rendering, ms a frame": await perFrame({ moves: true }),
    "Files requested in that flight": requests - beforeFlight,
    "Main thread in flight, with rendering, ms a frame": await perFrame({
      moves: true,
      renders: true,
    }),
  };
  await context.close();
  return figures;
}

const json = Buffer.from(JSON.stringify(tileset(Number(levels))));
/** @type {Map<string, Buffer | undefined>} */
const made = new Map([["tileset.json", json]]);
const server = await serve(await launchDaemon(json), (url) => {
  requests++;
  const name = path.basename(url);
  return made.get(name) ?? made.set(name, glbOf(name)).get(name);
});
const link = await behindLink(server, ROUND_TRIP_MS);
const browser = await puppeteer.launch({
  // Reporting each request to us would count as the page's work.
  networkEnabled: false,
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  args: ["--enable-unsafe-swiftshader", "--no-sandbox", "--disable-component-update"],
});

// This has the server make the first frame's files, which would otherwise slow the first viewer.
for (const viewer of VIEWERS) {
  const page = await browser.newPage();
  await page.goto(`${link.home}bench/streaming.html`);
  await page.evaluate(async (url, name) => (await import(url)).open(name), PAGE, viewer);
  await page.close();
}

/** @type {Record<string, number>[][]} */
const results = VIEWERS.map(() => []);
for (let round = 0; round < Number(rounds); round++) {
  for (const [at, viewer] of VIEWERS.entries()) {
    results[at].push(await measure(browser, link.home, viewer));
  }
}
await browser.close();

const count = ((4 ** Number(levels) - 1) / 3).toLocaleString("en");
console.log(`| ${count} tiles, behind ${ROUND_TRIP_MS} ms | ${VIEWERS.join(" | ")} | Ratio |`);
console.log("| --- | --- | --- | --- |");
for (const row of Object.keys(results[0][0])) {
  const [ours, theirs] = results.map(
    (all) => all.map((it) => it[row]).sort((a, b) => a - b)[all.length >> 1],
  );
  const cells = [ours, theirs, ours / theirs].map((it) => Number(it.toPrecision(3)));
  console.log(`| ${row} | ${cells.join(" | ")} |`);
}
process.exit();
