import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { dist } from "../browser/support/paths.mjs";
import { STRICT_POLICY, serveFolder } from "../browser/support/static-server.mjs";
import * as steps from "../browser/support/steps.mjs";
import { visitor } from "../browser/support/visit.mjs";
import { codeBlock } from "./manual.mjs";

const visit = visitor();

async function host(t, options) {
  const server = await serveFolder(path.join(dist, "site"), options);
  t.after(server.close);
  return server.url;
}

test("the site works from a sub-path under the documented policy, with no connection allowed elsewhere", async (t) => {
  assert.equal(codeBlock("text"), STRICT_POLICY);
  const url = await host(t, { base: "/team/tools%20v2/memferry/", policy: STRICT_POLICY.replace("connect-src *", "connect-src 'self'") });
  const page = await visit(t, { url });
  await steps.trySample(page);
  assert.match(await steps.importIntoBrowser(page), /^Imported \d+ messages$/);
  await page.reload();
  await steps.goTo(page, "Browse");
  await steps.entries(page).first().waitFor();
});

test("on a host that sends no policy, the page's own still forbids inline script", async (t) => {
  const context = (await visit(t)).context();
  const page = await context.newPage();
  await steps.open(page, await host(t, { policy: null }));
  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = true" }));
    return "ran" in window;
  });
  assert.equal(ran, false);
});
