import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { KEY, SERVICE_ID, startServices } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog } = steps;
const visit = visitor();

/** A server that refuses everything, and lists the Authorization headers that it gets. */
async function listener(t) {
  const keys = [];
  const server = createServer((request, response) => {
    keys.push(request.headers.authorization ?? "");
    response.writeHead(401, { "content-type": "application/json" }).end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, keys, gotKey: () => keys.some((key) => key.includes(KEY)) };
}

test("one Opik's key does not follow a link to another", async (t) => {
  const [services, first, second] = [await startServices(t), await listener(t), await listener(t)];
  const page = await visit(t, { url: services.page });
  const connect = async () => {
    await button(page, "Connect").click();
    await page.getByRole("alert").waitFor();
  };
  await page.getByLabel("Opik link").fill(first.url);
  await connect();
  await page.getByLabel("API key").fill(KEY);
  await page.getByLabel("Opik link").fill(`${first.url}/default/projects`);
  await connect();
  assert.ok(first.gotKey());

  await button(page, "Back").click();
  await page.getByLabel("Opik link").fill(second.url);
  await connect();
  assert.ok(second.keys.length > 0 && !second.gotKey());
});

test("nor does Memory Core's key or a bucket's follow a change of address", async (t) => {
  const [services, first, second] = [await startServices(t), await listener(t), await listener(t)];
  const page = await visit(t, { url: services.page });
  await steps.goTo(page, "Export");
  await steps.describeMemoryCore(page, { url: first.url, serviceId: SERVICE_ID, key: KEY });
  for (const { url } of [first, second]) {
    await dialog(page).getByLabel("Address").fill(url);
    await button(page, "Test connection").click();
    await dialog(page).getByRole("alert").waitFor();
  }
  assert.ok(first.gotKey() && second.keys.length > 0 && !second.gotKey());
  await button(page, "Cancel").click();

  await button(page, "Bucket").click();
  await page.getByLabel("Folder").fill("s3://backups/");
  await page.getByLabel("Custom endpoint").fill(first.url);
  const fields = ["Access key", "Secret key", "Session token"].map((label) => page.getByLabel(label));
  const typed = () => Promise.all(fields.map((field) => field.inputValue()));
  for (const field of fields) await field.fill(KEY);
  await page.getByLabel("Folder").fill("s3://backups/nightly/");
  assert.deepEqual(await typed(), [KEY, KEY, KEY]);
  await page.getByLabel("Custom endpoint").fill(second.url);
  assert.deepEqual(await typed(), ["", "", ""]);
});
