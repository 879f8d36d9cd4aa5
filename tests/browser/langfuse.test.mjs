import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "./support/paths.mjs";
import { KEY, SERVICE_ID, startServices, steer } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { storedText } from "./support/storage.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog, heading } = steps;
const visit = visitor();
const [PUBLIC_KEY, SECRET_KEY] = ["pk-lf-double-public", "sk-lf-double-secret"];
const PAGES = ["page-1.json", "page-2.json"].map((name) => path.join(root, "tests/fixtures/langfuse/api-v2-cursor/input", name));

async function typeKeys(within, secretKey) {
  await within.getByLabel("Public key").fill(PUBLIC_KEY);
  await within.getByLabel("Secret key").fill(secretKey);
}

test("a Langfuse link asks for its keys, imports once, and leaves no key behind", async (t) => {
  const { langfuse, gateway, opik, page: url } = await startServices(t);
  await steer(langfuse, "rows", PAGES.flatMap((file) => JSON.parse(readFileSync(file, "utf8")).data));
  const page = await visit(t, { url });
  const [link, secret] = [page.getByLabel("Langfuse link"), page.getByLabel("Secret key")];
  await link.fill(`${opik}/default/projects`);
  assert.equal(await secret.count(), 0);

  await link.fill(`${opik}/project/elsewhere/traces`);
  await typeKeys(page, SECRET_KEY);
  await link.fill(`${langfuse}/project/cmproject0000000000000001/traces`);
  assert.equal(await secret.inputValue(), "");
  await typeKeys(page, "sk-lf-wrong");
  await button(page, "Connect").click();
  await page.getByRole("alert").filter({ hasText: "refused the keys" }).waitFor();

  await secret.fill(SECRET_KEY);
  await button(page, "Connect").click();
  await heading(page, "Preview").waitFor();
  assert.equal(await steps.importIntoMemoryCore(page, { url: gateway, serviceId: SERVICE_ID, key: KEY }), "Imported 8 messages");

  await page.reload();
  await steps.openTask(page, 0);
  await button(page, "Import what is new").click();
  await typeKeys(dialog(page), SECRET_KEY);
  await dialog(page).getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await page.getByText("No conversation has begun or changed since the last import").waitFor();

  const kept = page.url() + (await storedText(page));
  for (const key of [PUBLIC_KEY, SECRET_KEY, btoa(`${PUBLIC_KEY}:${SECRET_KEY}`)]) assert.ok(!kept.includes(key));
});
