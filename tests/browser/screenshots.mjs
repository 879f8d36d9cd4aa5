// Takes the READMEs' pictures again, from the built page: `node tests/browser/screenshots.mjs`.
import path from "node:path";
import { launchChromium } from "./support/chromium.mjs";
import { root, site } from "./support/paths.mjs";
import { serveFolder } from "./support/static-server.mjs";
import { bubbles, open } from "./support/steps.mjs";

const PICTURES = [
  { file: "preview.png", locale: "en-GB", opening: /^[A-Z]/ },
  { file: "preview.zh-CN.png", locale: "zh-CN", opening: /^\p{Script=Han}/u },
];

const [browser, host] = await Promise.all([launchChromium(), serveFolder(site)]);
for (const { file, locale, opening } of PICTURES) {
  const page = await browser.newPage({ locale, viewport: { width: 1360, height: 820 }, deviceScaleFactor: 1.5 });
  await open(page, host.url);
  await page.locator(".way .primary").click();
  await page.locator(".preview .entry button").filter({ hasText: opening }).first().click();
  await bubbles(page).first().filter({ hasText: opening }).waitFor();
  await bubbles(page).nth(1).click();
  await page.locator(".raw .source").waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: path.join(root, "docs/images", file) });
}
await browser.close();
host.close();
