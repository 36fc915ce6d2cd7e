// Headless Chromium, found on PATH or named by $CHROMIUM. With $LOD_SCREENSHOTS, tests leave
// pictures in that folder.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import { defer } from "./support.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

export function launch() {
  const folders = process.env.PATH.split(path.delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find(fs.existsSync);
  assert.ok(executablePath, "these tests need chromium on PATH, or named by $CHROMIUM");
  const loopbackOnly = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  return chromium.launch({ executablePath, args: [loopbackOnly, "--disable-quic"] });
}

/** Opens a page. An exception, a dialog or a request to another origin fails the test. */
export async function visit(t, browser, url, viewport = { width: 1200, height: 720 }) {
  const page = await browser.newPage({ viewport });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("console", (line) => line.text().includes("Security Policy") && faults.push(line.text()));
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  defer(t, async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export async function photograph(page, name) {
  const folder = process.env.LOD_SCREENSHOTS;
  if (folder) await page.screenshot({ path: path.join(folder, `${name}.png`) });
}
