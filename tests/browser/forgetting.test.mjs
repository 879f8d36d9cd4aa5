import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonl, MEMORIES, threads } from "./support/fixtures.mjs";
import { besideGateway, heldByScope } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { storedText } from "./support/storage.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog, heading } = steps;
const visit = visitor();
const traces = jsonl("traces.jsonl", threads(2, (n) => ["ana", "bo"][n]));

async function typePerson(page, person) {
  await steps.goTo(page, "Browse");
  await button(page, "Forget a person…").click();
  await dialog(page).getByLabel("User id").fill(person);
}

/** Gives what the last dialog said. */
async function forget(page, person, found) {
  await typePerson(page, person);
  await button(dialog(page), "Find").click();
  await dialog(page).getByRole("status").getByText(found).waitFor();
  await button(dialog(page), "Erase").click();
  await heading(dialog(page), "Forgotten").waitFor();
  const said = await dialog(page).innerText();
  await button(dialog(page), "Done").click();
  return said;
}

async function importIntoBrowser(page, file) {
  await steps.startOver(page);
  await steps.dropFiles(page, file);
  await steps.importIntoBrowser(page);
}

test("a forgotten person's words are nowhere in this browser, also after another import, until that is lifted", async (t) => {
  const { page } = await besideGateway(t, visit);
  await steps.dropFiles(page, traces);
  await steps.importIntoBrowser(page);
  await importIntoBrowser(page, jsonl("memories.jsonl", MEMORIES));
  const theirs = /Question 0|Answer 0|window seats|kyoto/i;
  assert.match(await storedText(page), theirs);

  assert.match(await forget(page, "ana", "2 messages · 2 memories"), /read back: 2 messages · 2 memories[^]*snapshot/);
  assert.doesNotMatch(await storedText(page), theirs);
  assert.match(await storedText(page), /Question 1/);
  await page.getByText("1 conversation · 1 memory").waitFor();

  await importIntoBrowser(page, traces);
  assert.doesNotMatch(await storedText(page), theirs);

  await typePerson(page, "ana");
  await dialog(page).getByText("Kept out of imports: 1").click();
  await dialog(page).getByText("This person").waitFor();
  await button(dialog(page), "Lift").click();
  await dialog(page).getByText("Kept out of imports").waitFor({ state: "detached" });
  await button(dialog(page), "Cancel").click();
  await importIntoBrowser(page, traces);
  assert.match(await storedText(page), /Question 0/);
});

test("a person is erased from Memory Core, and what is out of reach is listed", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  await steps.dropFiles(page, traces);
  await steps.importIntoMemoryCore(page, at());
  assert.match(await forget(page, "ana", "2 messages · 1 memory"), /conversations\/\*\.jsonl/);
  const left = JSON.stringify(await heldByScope(gateway));
  assert.ok(left.includes("bo") && !left.includes("ana"), left);
});

test("a person is erased from the store that is on screen, and not from the destination of imports", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  await steps.dropFiles(page, traces);
  await steps.importIntoBrowser(page);
  await steps.goTo(page, "Import");
  await steps.importIntoMemoryCore(page, at());
  const held = await heldByScope(gateway);
  await steps.openTask(page, 1);
  await button(page, "Browse").click();

  await typePerson(page, "ana,bo");
  await dialog(page).getByText("the comma is taken as a part of their id").waitFor();
  await button(dialog(page), "Cancel").click();
  await forget(page, "ana", "2 messages · 0 memories");
  assert.doesNotMatch(await storedText(page), /Question 0/);
  assert.deepEqual(await heldByScope(gateway), held);
});
