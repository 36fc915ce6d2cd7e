// Headless Chromium and Firefox, found on PATH or named by $CHROMIUM and $FIREFOX. With
// $LOD_SCREENSHOTS, tests leave pictures in that folder.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { defer, eventually, PACKAGE } from "./support.js";

/** Neither looks up any name but localhost. */
const BROWSERS = {
  chromium: {
    programs: ["chromium", "chromium-browser", "google-chrome"],
    options: {
      args: [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
        "--disable-quic",
        "--disable-component-update",
        "--enable-unsafe-swiftshader",
        // The sandbox refuses root, and needs user namespaces, which containers often lack.
        "--no-sandbox",
      ],
    },
  },
  firefox: {
    programs: ["firefox-esr", "firefox"],
    options: { browser: "firefox", extraPrefsFirefox: { "network.dns.disabled": true } },
  },
};

/** Firefox logs this as it does an exception. */
const FAILED_SOCKET = /establish a connection to the server at ws:|connection to ws:.* interrupted/;
/** Firefox's own controls load a font from a data: address. */
const LOCAL = /^(data:|http:\/\/(127\.0\.0\.1|localhost):)/;

/** Launched when first needed. */
const launched = new Map();
const profiles = [];

after(async () => {
  await Promise.allSettled([...launched.values()].map(async (it) => (await it).close()));
  for (const folder of profiles) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

function launch(name) {
  const { programs, options } = BROWSERS[name];
  const folders = process.env.PATH.split(path.delimiter);
  const candidates = programs.flatMap((it) => folders.map((folder) => path.join(folder, it)));
  const executablePath = process.env[name.toUpperCase()] ?? candidates.find(fs.existsSync);
  assert.ok(executablePath, `these tests need ${name} on PATH, or named by $${name.toUpperCase()}`);
  // Ubuntu's browsers are snaps, which cannot see /tmp.
  const userDataDir = fs.mkdtempSync(path.join(PACKAGE, `node_modules/.${name}-`));
  profiles.push(userDataDir);
  return puppeteer.launch({ ...options, executablePath, userDataDir, timeout: 120_000 });
}

function testIn(browsers, name, run) {
  for (const browser of browsers) {
    test(`${name} (${browser})`, (t) => run(Object.assign(t, { browser })));
  }
}

/** A test in Chromium; with $LOD_ALL_BROWSERS, in Firefox too. */
export function inChromium(name, run) {
  testIn(process.env.LOD_ALL_BROWSERS ? Object.keys(BROWSERS) : ["chromium"], name, run);
}

export function inBothBrowsers(name, run) {
  testIn(Object.keys(BROWSERS), name, run);
}

/** Opens a page. An exception, a dialog or a request beyond loopback fails the test. */
export async function visit(t, url, viewport = { width: 1200, height: 720 }) {
  if (!launched.has(t.browser)) launched.set(t.browser, launch(t.browser));
  const page = await (await launched.get(t.browser)).newPage();
  const faults = [];
  page.on("pageerror", (error) => FAILED_SOCKET.test(error.message) || faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("console", (line) => /Security.Policy/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    if (!LOCAL.test(request.url())) faults.push(request.url());
  });
  defer(t, async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.setViewport(viewport);
  await page.goto(url);
  return page;
}

/** Waits until the text that shows in an element equals a string, or matches a pattern. */
export function expectText(page, selector, text) {
  const compare = text instanceof RegExp ? assert.match : assert.equal;
  const read = (element) => (element.checkVisibility() ? element.innerText : "");
  return eventually(async () => compare(await page.$eval(selector, read), text));
}

export async function drag(page, from, to, steps = 5) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps });
  await page.mouse.up();
}

/** Asserts that nothing sticks out of the window, to be cut off or scrolled to. */
export function expectToFit(page, selector) {
  const overflowing = (all) =>
    [document.documentElement, ...all]
      .filter((it) => it.checkVisibility())
      .filter((it) => {
        const { left, right } = it.getBoundingClientRect();
        return (
          left < 0 || right > visualViewport.width + 0.5 || it.scrollWidth > it.clientWidth + 1
        );
      })
      .map((it) => it.id || it.tagName);
  return eventually(async () => assert.deepEqual(await page.$$eval(selector, overflowing), []));
}

export async function photograph(t, page, name) {
  const folder = process.env.LOD_SCREENSHOTS;
  if (folder) await page.screenshot({ path: path.join(folder, `${name}-${t.browser}.png`) });
}
