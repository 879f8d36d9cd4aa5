// memferry.html, copied somewhere and double-clicked. Puppeteer drives it, since Playwright cannot drive stock Firefox.
import assert from "node:assert/strict";
import { copyFile, mkdir, mkdtemp, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { chromiumPath } from "../browser/support/chromium.mjs";
import { jsonl, threads } from "../browser/support/fixtures.mjs";
import { dist, onPath } from "../browser/support/paths.mjs";

const BROWSERS = {
  Chromium: (downloads) => ({
    executablePath: chromiumPath(),
    // Playwright does the same: some systems allow no sandbox, and this one opens only our own file.
    args: ["--no-sandbox", "--disable-gpu", "--accept-lang=en-GB"],
    downloadBehavior: { policy: "allow", downloadPath: downloads },
  }),
  Firefox: (downloads) => ({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? onPath("firefox-esr", "firefox"),
    extraPrefsFirefox: { "browser.download.dir": downloads, "browser.download.folderList": 2, "intl.accept_languages": "en-GB" },
  }),
};

const press = (page, words) => page.locator(`::-p-xpath(//*[self::button or self::a][normalize-space()="${words}"][not(@aria-disabled="true")])`).click();
const textOf = (page, selector) => page.locator(selector).map((element) => element.textContent).wait();

async function downloaded(folder, signal) {
  for (;;) {
    const names = await readdir(folder);
    // Firefox writes under a passing name first.
    const text = names.join() === "conversations.jsonl" && (await readFile(path.join(folder, names[0]), "utf8"));
    if (text) return text;
    await setTimeout(100, null, { signal });
  }
}

for (const [name, launchOptions] of Object.entries(BROWSERS)) {
  test(`the single file does the whole job offline in ${name}`, { timeout: 240_000 }, async (t) => {
    const folder = await mkdtemp(path.join(tmpdir(), "memferry 单文件 "));
    const [html, traces, downloads] = ["memferry.html", "traces.jsonl", "downloads"].map((each) => path.join(folder, each));
    await copyFile(path.join(dist, "memferry.html"), html);
    // Large enough to be read as a stream.
    const padded = threads(3).map((trace) => Object.assign(trace, { metadata: { notes: "长".repeat(700_000) } }));
    await writeFile(traces, jsonl("traces.jsonl", padded).buffer);
    await mkdir(downloads);
    const browser = await puppeteer.launch({ defaultViewport: { width: 1360, height: 860 }, ...launchOptions(downloads) });
    t.after(async () => {
      await browser.close();
      await rm(folder, { recursive: true });
    });

    const page = await browser.newPage();
    const [requests, errors] = [[], []];
    page.setDefaultTimeout(60_000);
    page.on("request", (request) => requests.push(request.url().split("#")[0]));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.setOfflineMode(true);
    const address = pathToFileURL(html).href;
    await page.goto(address);

    await press(page, "Try the sample");
    await page.waitForSelector(".bubble");
    await page.locator(".send .primary[aria-disabled=false]").click();
    assert.match(await textOf(page, ".outcome h2"), /^Imported \d+ messages$/);

    await page.reload();
    await press(page, "Browse");
    await page.waitForSelector(".entry");

    await press(page, "Import");
    await (await page.waitForSelector("input[type=file]")).uploadFile(traces);
    await press(page, "Download");
    const lines = (await downloaded(downloads, t.signal)).trim().split("\n");
    assert.deepEqual(
      lines.map((line) => JSON.parse(line).messages.map((message) => message.content)),
      [0, 1, 2].map((n) => [`Question ${n}?`, `Answer ${n}.`]),
    );

    assert.deepEqual(requests.filter((url) => url !== address && !/^(blob|data):/.test(url)), []);
    assert.deepEqual(errors, []);
  });
}
