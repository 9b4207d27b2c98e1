// Traces a program that defines 50,000 classes with hostile names, and uses its page in Chromium.
// PHIN is the executable to try. CHROMIUM is the browser, if not the one on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

test("the page of a large trace", async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "phin-trace-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "page.html");
  const program = fileURLToPath(new URL("Many.java", import.meta.url));
  execFileSync(process.env.PHIN ?? "phin", ["trace", "--output", file, program], { stdio: "ignore" });

  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  context.after(() => browser.close());
  const page = await browser.newPage();
  /** @type {Error[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(pathToFileURL(file).href);
  const rows = page.locator("#rows .row");

  assert.match(await page.locator("#problems").innerText(), /LinkageError: <\/script><img src=x>/);
  await page.locator("#loaders button", { hasText: "<b>many</b>" }).click();
  assert.match(await page.locator("#count").innerText(), /^50,000 of/);
  assert.ok((await rows.count()) < 30, "only the rows in view exist");

  await page.locator("#head button", { hasText: "Loaded at" }).click();
  await page.locator("#table").evaluate((table) => table.scrollTo(0, table.scrollHeight));
  await rows.filter({ hasText: "<img src=x>49999" }).waitFor();

  await page.locator("#search").fill("x>12345");
  assert.equal(await rows.count(), 1);
  await rows.click();
  assert.match(await page.locator("#detail").innerText(), /by Many\.main\(Many\.java:\d+\), in thread "main"/);

  const picture = () => page.locator("#flame").screenshot();
  const whole = await picture();
  await page.locator("#flame").dragTo(page.locator("#flame"), { sourcePosition: { x: 50, y: 10 }, targetPosition: { x: 200, y: 10 } });
  assert.notDeepEqual(await picture(), whole, "dragging zooms");

  assert.equal(await page.locator("img, #loaders b").count(), 0);
  assert.deepEqual(errors, []);
});
