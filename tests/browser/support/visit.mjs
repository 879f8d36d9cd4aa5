import assert from "node:assert/strict";
import { after, before } from "node:test";
import { launchChromium, watchErrors } from "./chromium.mjs";
import { site } from "./paths.mjs";
import { serveFolder } from "./static-server.mjs";
import { open } from "./steps.mjs";

/**
 * Starts Chromium and a static host for a test file. Gives `visit(t, { url, ...contextOptions })`, which opens the
 * page in a fresh profile, and fails the test on a panic, an uncaught error or a breach of the security policy.
 */
export function visitor() {
  let browser, host;
  before(async () => {
    [browser, host] = await Promise.all([launchChromium(), serveFolder(site, { base: "/some/path/" })]);
  });
  after(async () => {
    host.close();
    await browser.close();
  });
  return async (t, { url = host.url, ...options } = {}) => {
    const context = await browser.newContext({ locale: "en-GB", viewport: { width: 1360, height: 860 }, ...options });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const errors = watchErrors(page);
    t.after(async () => {
      if (!t.passed) t.diagnostic(`The page said:\n${await page.locator("body").innerText()}`);
      await context.close();
      assert.deepEqual(errors, []);
    });
    await open(page, url);
    return page;
  };
}
