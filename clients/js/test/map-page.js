// The live map as its tests use it.
import assert from "node:assert/strict";
import { expectText, visit } from "./browsers.js";
import { eventually, Site } from "./support.js";

export const YELLOW = "255,216,77";
export const ORANGE = "255,122,89";
export const PURPLE = "190,104,232";
export const DIM = "50,60,78";
export const WHITE = "255,255,255";

/** Publishes `scene` as "world", and waits for the map to show it. */
export async function openMap(t, scene, { hash = "", viewport } = {}) {
  const site = await Site.start(t);
  await site.publisher.publish("world", scene, {
    keep: scene.roots.length > 100 ? "memory" : "disk",
  });
  const page = await visit(t, site.home + hash, viewport);
  await expectRoots(page, scene.roots.length);
  return { site, page };
}

export function expectRoots(page, count) {
  return expectText(page, "#root-count", count.toLocaleString("en"));
}

/** `counts` are the legend's rows that are not 0. */
export function expectLegend(page, counts) {
  return eventually(async () => {
    const rows = await page.$$eval("#legend li:not([hidden])", (all) =>
      all.map(({ children: [label, count] }) => [label.textContent, count.textContent]),
    );
    const shown = rows.map(([label, count]) => [label, Number(count.replaceAll(",", ""))]);
    assert.deepEqual(Object.fromEntries(shown.filter(([, count]) => count > 0)), counts);
  });
}

export function boxOf(page, selector) {
  return page.$eval(selector, (element) => element.getBoundingClientRect().toJSON());
}

/** Where places lie on the page, when the map has just fitted a scene of this size. */
export async function locator(page, width, height = 0) {
  const box = await boxOf(page, "#map");
  const scale = 0.86 * Math.min(box.width / width, box.height / height);
  return (east, north = 0) => [
    box.x + box.width / 2 + (east - width / 2) * scale,
    box.y + box.height / 2 - (north - height / 2) * scale,
  ];
}

export function expectColours(page, spots, colours) {
  const read = (canvas, all) =>
    all.map(([x, y]) => {
      const box = canvas.getBoundingClientRect();
      const { data } = canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1);
      return data.slice(0, 3).join();
    });
  return eventually(async () => assert.deepEqual(await page.$eval("#map", read, spots), colours));
}

/** Types into a field in place of what it holds. */
export async function fill(page, name, value) {
  const input = await page.waitForSelector(`form:not([inert]) [name=${name}]`, { visible: true });
  await input.focus();
  await input.evaluate((it) => it.select());
  await page.keyboard.type(String(value));
}

export async function enter(page, name, value) {
  await fill(page, name, value);
  await page.keyboard.press("Enter");
}

export function expectValue(page, selector, value) {
  return eventually(async () => assert.equal(await page.$eval(selector, (it) => it.value), value));
}

/** Waits for a menu to have this choice, and makes it. */
export function pick(page, menu, value) {
  return eventually(async () => assert.deepEqual(await page.select(menu, value), [value]));
}

export function expectOptions(page, menu, texts) {
  const read = (all) => all.map((option) => option.textContent);
  return eventually(async () => assert.deepEqual(await page.$$eval(`${menu} option`, read), texts));
}

/** Waits until `check` accepts the address's parameters, and gives its result. */
export function expectAddress(page, check) {
  return eventually(async () => {
    const hash = await page.evaluate(() => location.hash);
    return check(Object.fromEntries(new URLSearchParams(hash.slice(1))), hash);
  });
}
