import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import * as steps from "./support/steps.mjs";
import { tour } from "./support/tour.mjs";
import { visitor } from "./support/visit.mjs";

const visit = visitor();

async function violations(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations: found } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
  return found.map(({ id, nodes }) => `${id} at ${nodes.map((node) => node.target).join(", ")}`);
}

const spillsSideways = (page) =>
  page.evaluate(() => [...document.querySelectorAll("html, main, dialog")].some((box) => box.scrollWidth > box.clientWidth));

const hidesButtons = (page) =>
  page.evaluate(() => [...document.querySelectorAll("dialog[open] .actions.end")].some((row) => row.getBoundingClientRect().bottom > innerHeight));

test("every screen passes axe in both themes and on a phone, and fits that", async (t) => {
  const found = [];
  await tour(t, visit, async (page, screen) => {
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      found.push(...(await violations(page)).map((violation) => `${screen}, ${colorScheme}: ${violation}`));
    }
    const desktop = page.viewportSize();
    await page.setViewportSize({ width: 360, height: 740 });
    if (await spillsSideways(page)) found.push(`${screen} is wider than a phone`);
    if (await hidesButtons(page)) found.push(`${screen} has its buttons out of sight`);
    found.push(...(await violations(page)).map((violation) => `${screen}, phone: ${violation}`));
    await page.setViewportSize(desktop);
  });
  assert.deepEqual(found, []);
});

test("the whole job can be done by keyboard, with the focus visible and the result announced", async (t) => {
  const page = await visit(t);
  const focused = (target) => target.and(page.locator(":focus"));
  const tabTo = async (target) => {
    await target.waitFor();
    for (let presses = 0; !(await focused(target).count()); presses++) {
      assert.ok(presses < 40, `Tab never reaches ${target}`);
      await page.keyboard.press("Tab");
    }
    assert.equal(await target.evaluate((element) => getComputedStyle(element).outlineStyle), "solid");
  };
  const press = async (target, key = "Enter") => {
    await tabTo(target);
    await page.keyboard.press(key);
  };

  await press(steps.button(page, "Try the sample"));
  await focused(steps.heading(page, "Preview")).waitFor();
  const entry = (index) => steps.entries(page).nth(index);
  await press(entry(0).getByRole("checkbox"), "Space");
  await entry(0).getByRole("checkbox", { checked: false }).waitFor();
  await page.keyboard.press("ArrowDown");
  await focused(entry(1).getByRole("button")).waitFor();
  await steps.heading(page, await entry(1).locator("strong").innerText()).waitFor();

  await press(steps.bubbles(page).first());
  await page.locator(".raw .source").waitFor();
  await press(steps.button(page, "Close the pane"));
  await focused(steps.bubbles(page).first()).waitFor();

  await press(steps.button(page, "Import"));
  await page.locator("[aria-live] #announcement", { hasText: /^Imported \d+ messages$/ }).waitFor({ state: "attached" });
  await press(steps.button(page, "Undo…"));
  await steps.dialog(page).waitFor();
  await page.keyboard.press("Escape");
  await focused(steps.button(page, "Undo…")).waitFor();
});
