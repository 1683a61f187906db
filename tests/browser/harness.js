// Starts the binary and Chromium for `node --test`. A test fails on any console error, uncaught
// exception, dialog, or request that leaves the server. It needs `cargo build --workspace --bins`.
//
//   test("the kernels are listed", async (t) => {
//     const page = await view(t, [example("synthetic-mi300x"), "-k", "0"]);
//     await openTab(page, "Roofline");
//     await screenshot(page, "roofline");   // if GFXPROF_SCREENSHOTS names a folder
//   });

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

/** @typedef {import("node:test").TestContext} TestContext */
/** @typedef {import("playwright-core").Page} Page */
/**
 * @typedef {object} PageOptions
 * @property {string} [hash] The selection to start in, without the `#`.
 * @property {"light" | "dark"} [colorScheme]
 * @property {RegExp} [allow] Console errors that the test provokes, such as /status of 400/.
 */

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TARGET = process.env.CARGO_TARGET_DIR ?? path.join(ROOT, "target");
const BINARY = process.env.GFXPROF_BIN ?? path.join(TARGET, "debug/gfxprof");
/**
 * Tests wait for conditions. This only ends one that hangs, so it is far beyond what a loaded
 * machine needs.
 */
const PATIENCE_MILLISECONDS = 300_000;

/** @type {WeakMap<TestContext, (() => unknown)[]>} */
const cleanups = new WeakMap();

/**
 * Unlike `t.after`, the last comes first: a page closes before its server, and that stops before
 * its files go.
 * @param {TestContext} t
 * @param {() => unknown} cleanup
 */
function defer(t, cleanup) {
  if (!cleanups.has(t)) {
    cleanups.set(t, []);
    t.after(async () => {
      const failures = [];
      for (const each of cleanups.get(t).reverse())
        await Promise.resolve()
          .then(each)
          .catch((error) => failures.push(error));
      if (failures.length > 0) throw failures[0];
    });
  }
  cleanups.get(t).push(cleanup);
}

/** @type {Promise<import("playwright-core").Browser> | undefined} */
let browser;
after(async () => (await browser)?.close());

function launch() {
  const onPath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => path.join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "no chromium on PATH; install it, or set CHROMIUM");
  return chromium.launch({
    executablePath,
    timeout: PATIENCE_MILLISECONDS,
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** @param {string} name A folder of examples/. */
export const example = (name) => path.join(ROOT, "examples", name);

/** @param {...string} parts A path inside the corpus. */
export function corpus(...parts) {
  const found = path.join(
    process.env.GFXPROF_CORPUS ?? assert.fail("GFXPROF_CORPUS is not set"),
    ...parts,
  );
  assert.ok(existsSync(found), `${found} is missing`);
  return found;
}

/** @param {TestContext} t A folder that is removed after this test. */
export function scratch(t) {
  const folder = mkdtempSync(path.join(tmpdir(), "gfxprof-browser-"));
  defer(t, () => rmSync(folder, { recursive: true }));
  return folder;
}

/** @param {string[]} args Runs gfxprof to its end, and gives its standard output. */
export const gfxprof = (args) =>
  execFileSync(BINARY, args, { encoding: "utf8", maxBuffer: 1 << 30, stdio: "pipe" });

/** @param {string[]} args Runs the generator of synthetic inputs. */
export const synth = (args) => execFileSync(path.join(path.dirname(BINARY), "gfxprof-synth"), args);

/**
 * Runs a command that serves, until the test ends.
 * @param {TestContext} t
 * @param {string[]} args
 * @returns {Promise<string>} The address that it printed.
 */
export function serve(t, args) {
  const child = spawn(BINARY, args, { stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  let said = "";
  child.stderr.on("data", (text) => (said += text));
  defer(t, async () => {
    child.kill("SIGINT");
    await closed;
  });
  return new Promise((resolve, reject) => {
    createInterface(child.stdout).once("line", resolve);
    closed.then(() => reject(new Error(`gfxprof ${args.join(" ")} ended: ${said}`)), reject);
  });
}

/**
 * Opens an address in a window of a laptop's size. A file is opened with the network off.
 * @param {TestContext} t
 * @param {string} address A URL or a file's path.
 * @param {PageOptions} [options]
 */
export async function open(t, address, { hash = "", colorScheme = "light", allow } = {}) {
  const offline = !address.startsWith("http:");
  const url = offline ? pathToFileURL(address) : new URL(address);
  url.hash = hash;
  // Without a GPU, the progress bar's motion would take a core.
  const settings = {
    viewport: { width: 1366, height: 768 },
    colorScheme,
    offline,
    reducedMotion: "reduce",
  };
  const context = await (await (browser ??= launch())).newContext(settings);
  context.setDefaultTimeout(PATIENCE_MILLISECONDS);
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on(
    "console",
    (message) =>
      message.type() === "error" && !allow?.test(message.text()) && faults.push(message.text()),
  );
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("dialog", (dialog) => {
    faults.push(`a dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  page.on("request", (request) => {
    const own = offline ? url.href.split("#")[0] : `${url.origin}/`;
    if (![own, "data:", "blob:"].some((start) => request.url().startsWith(start)))
      faults.push(`a request for ${request.url()}`);
  });
  defer(t, async () => {
    const seen = [...faults];
    await context.close();
    assert.deepEqual(seen, []);
  });
  await page.goto(url.href);
  await settled(page);
  return page;
}

/**
 * Runs `gfxprof view ARGS` and opens its page.
 * @param {TestContext} t
 * @param {string[]} args
 * @param {PageOptions} [options]
 */
export async function view(t, args, options) {
  return open(t, await serve(t, ["view", "--port", "0", ...args]), options);
}

/**
 * Waits until nothing has been pending for two frames. Scrolls and new sizes reach a page in the
 * first, and may ask for more.
 * @param {Page} page
 */
export const settled = (page) =>
  page.evaluate(async (patience) => {
    const end = performance.now() + patience;
    for (let quiet = 0; quiet < 2; quiet = document.querySelector("[data-busy]") ? 0 : quiet + 1) {
      if (performance.now() > end) throw new Error("the page stays busy");
      await new Promise(requestAnimationFrame);
    }
  }, PATIENCE_MILLISECONDS);

/** @param {Page} page @param {string} name */
export async function openTab(page, name) {
  await page.getByRole("tab", { name }).click();
  await settled(page);
}

/** @param {Page} page @param {string} key */
export async function press(page, key) {
  await page.keyboard.press(key);
  await settled(page);
}

/** @param {Page} page */
export async function goBack(page) {
  await page.evaluate(
    () =>
      new Promise(
        (resolve) => (
          addEventListener("popstate", () => resolve(), { once: true }),
          history.back()
        ),
      ),
  );
  await settled(page);
}

/**
 * @param {Page} page What its address holds. `page.url()` hears of a change later than the page
 *   does.
 */
export const selection = async (page) =>
  new URLSearchParams((await page.evaluate(() => location.hash)).slice(1));

/** @param {Page} page @param {string} name */
export async function screenshot(page, name) {
  const folder = process.env.GFXPROF_SCREENSHOTS;
  if (folder) await page.screenshot({ path: path.join(folder, `${name}.png`) });
}
