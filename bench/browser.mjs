// Starts `gfxprof view` beside a Chromium that is already running.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(new URL("../tests/browser/", import.meta.url))(
  "playwright-core",
);

/**
 * Prints the server's peak memory, then in seconds the milliseconds that `measure` gives.
 * @param {{binary: string, input: string, tab: string, drawn: string}} view `drawn` selects an
 *   element of the finished tab.
 * @param {(page: import("playwright-core").Page, opening: number) => Promise<number>} measure Gets
 *   the milliseconds since the command began.
 */
export async function timeView({ binary, input, tab, drawn }, measure) {
  const executablePath =
    process.env.CHROMIUM ??
    execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  const start = performance.now();
  const server = spawn(binary, ["view", "--port", "0", input], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const [address] = await once(createInterface(server.stdout), "line");
    await page.goto(`${address}#tab=${tab}`);
    await page.waitForFunction(
      (selector) => document.querySelector(selector),
      `body:not([data-busy]) ${drawn}`,
      { timeout: 0 },
    );
    const milliseconds = await measure(page, performance.now() - start);
    console.log(`server ${readFileSync(`/proc/${server.pid}/status`, "utf8").match(/VmHWM.*/)}`);
    console.log(milliseconds / 1000);
  } finally {
    server.kill("SIGINT");
    await browser.close();
  }
}
