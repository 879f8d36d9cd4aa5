// What a person does on the page, in English. Each step waits for what it leads to, for at most `timeout` ms.

export const button = (within, name) => within.getByRole("button", { name, exact: typeof name === "string" });
export const heading = (within, name) => within.getByRole("heading", { name, exact: typeof name === "string" });
export const radio = (within, name) => within.getByRole("radio", { name });
export const dialog = (page) => page.getByRole("dialog");
/** The rows of the conversation list that are drawn. */
export const entries = (page) => page.locator(".entry");
export const bubbles = (page) => page.locator(".bubble");

/** Waits for a title, and fails at once with the page's own words if an error is shown instead. */
async function arriveAt(page, title, timeout) {
  const alert = page.getByRole("alert");
  await heading(page, title).or(alert).first().waitFor({ timeout });
  if (!(await heading(page, title).count())) throw new Error(await alert.first().innerText());
}

export async function open(page, url, timeout) {
  await page.goto(url, { timeout });
  await page.getByRole("heading", { level: 1 }).waitFor({ timeout });
}

/** Follows the navigation bar to "Import", "Browse", "Export" or "Tasks". */
export async function goTo(page, section) {
  await page.getByRole("navigation").getByRole("link", { name: section }).click();
  await page.locator("nav [aria-current]", { hasText: section }).waitFor();
}

export async function startOver(page) {
  await goTo(page, "Import");
  await button(page, "Start over").click();
}

export async function trySample(page, timeout) {
  await button(page, "Try the sample").click();
  await arriveAt(page, "Preview", timeout);
}

/** `files` are paths, or `{ name, mimeType, buffer }`. */
export async function dropFiles(page, files, timeout) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Choose files").click()]);
  await chooser.setFiles(files);
  await arriveAt(page, "Preview", timeout);
}

/** With no `projects`, reads the one that the link points at, or the only one. */
export async function openOpikLink(page, link, { projects = [], limit } = {}, timeout = undefined) {
  await page.getByLabel("Opik link").fill(link);
  await button(page, "Connect").click();
  await arriveAt(page, "Projects", timeout);
  for (const name of projects) await page.getByRole("checkbox", { name }).check();
  if (limit) await page.getByLabel("Trace limit").fill(String(limit));
  await button(page, "Preview").click();
  await arriveAt(page, "Preview", timeout);
}

/** Opens the store's dialog on any screen that has one, and fills in a Memory Core. */
export async function describeMemoryCore(page, { url, serviceId, key = "", userId, agentId }) {
  await page.locator(".picker").click();
  await button(dialog(page), "Memory Core").click();
  await dialog(page).getByLabel("Address").fill(url);
  await dialog(page).getByLabel("Service id").fill(serviceId);
  await dialog(page).getByLabel("API key").fill(key);
  if (userId !== undefined) await dialog(page).getByLabel("User id").fill(userId);
  if (agentId !== undefined) await dialog(page).getByLabel("Agent id").fill(agentId);
}

export async function chooseMemoryCore(page, connection, timeout) {
  await describeMemoryCore(page, connection);
  await button(page, "Use this store").click();
  await page.locator("body:not(:has(dialog[open]))").or(page.getByRole("alert")).first().waitFor({ timeout });
  if (await page.getByRole("alert").count()) throw new Error(await page.getByRole("alert").innerText());
}

export const pressImport = (page, timeout) => page.locator(".send .primary[aria-disabled=false]").click({ timeout });

/** Presses Import in the dialog, once its plan is for the answers as they stand. */
export const confirmImport = (page, timeout) => button(dialog(page), "Import").click({ timeout });

/** Presses Import and answers what it asks. `people` is "separate" or "one". They share a profile, and keep their agents. */
export async function startImport(page, { people = "separate" } = {}, timeout = undefined) {
  await pressImport(page, timeout);
  const [task, alert] = [page.getByRole("region", { name: "Status" }), page.getByRole("alert")];
  const ready = button(dialog(page), "Import").and(page.locator("[aria-disabled=false]"));
  const whose = people === "one" ? "Treat them as one person" : "Keep each person separate";
  const answer = radio(page.locator("fieldset:not(:has(:checked))"), new RegExp(`^(${whose}|One agent, with|The agents that)`));
  for (;;) {
    await task.or(alert).or(ready).or(answer).first().waitFor({ timeout });
    if (!(await answer.count())) break;
    await answer.first().click();
  }
  if (await ready.count()) await ready.click();
  await task.or(alert).first().waitFor({ timeout });
  if (!(await task.count())) throw new Error(await alert.first().innerText());
}

/** The lines of the list of who goes where, such as "ana → user ana, agent bot", once it has this one. */
export async function whoGoesWhere(within, awaited = "") {
  const lines = within.getByRole("group", { name: "Who goes where" }).locator("dl > div");
  await lines.filter({ hasText: awaited }).first().waitFor();
  return (await lines.allInnerTexts()).map((line) => line.replace(/\s+/g, " "));
}

/** `which` is the task's place in the list, newest first. */
export async function openTask(page, which) {
  await goTo(page, "Tasks");
  await page.locator("li.task").nth(which).getByRole("link").click();
  await page.getByRole("region", { name: "Status" }).waitFor();
}

/** Undoes the task on screen or, with `only`, its sessions that have these words in their ids. */
export async function undo(page, { only = [], keepMemories = false } = {}) {
  await button(page, "Undo…").click();
  if (only.length) await page.getByLabel("Only some conversations").check();
  for (const name of only) await page.getByRole("checkbox", { name }).check();
  if (keepMemories) await page.getByLabel("Also remove the").uncheck();
  await button(dialog(page), "Remove").click();
  await dialog(page).waitFor({ state: "hidden" });
}

/** Waits for the task on screen to end, and gives its headline, such as "Imported 42 messages". */
export async function outcome(page, timeout) {
  const headline = await page.locator(".outcome h2").innerText({ timeout });
  const alert = page.getByRole("alert");
  if (await alert.count()) throw new Error(await alert.first().innerText());
  return headline;
}

export async function importIntoBrowser(page, options, timeout) {
  await startImport(page, options, timeout);
  return outcome(page, timeout);
}

/** `connection` is `{ url, serviceId, key, userId, people }`. */
export async function importIntoMemoryCore(page, connection, timeout) {
  await chooseMemoryCore(page, connection, timeout);
  await startImport(page, connection, timeout);
  return outcome(page, timeout);
}

/** Downloads the preview as JSONL, and gives the file's path. */
export async function download(page, timeout) {
  const [file] = await Promise.all([page.waitForEvent("download", { timeout }), button(page, "Download").click()]);
  return file.path();
}

/** Exports the chosen store's memories, and gives the path of the JSONL file. */
export async function exportMemories(page, timeout) {
  await goTo(page, "Export");
  const predicate = (file) => /(?<!\.conversations)\.jsonl$/.test(file.suggestedFilename());
  const [file] = await Promise.all([page.waitForEvent("download", { predicate, timeout }), button(page, "Export").click()]);
  await outcome(page, timeout);
  return file.path();
}

/** Searches the list on screen, waits for it to change, and gives the words above it, such as "3 of 3 ticked". */
export async function search(page, words, timeout) {
  const count = page.locator(".list-bar span, p.list-bar").first();
  await page.locator(".pane[aria-busy=false]").waitFor({ timeout });
  await page.getByRole("searchbox").fill(words);
  await page.locator(".pane[aria-busy=false]").waitFor({ timeout });
  return count.innerText();
}

/** The large figures on screen by name, such as `{ Conversations: 12 }`. */
export function figures(within) {
  const read = (items) =>
    Object.fromEntries(items.map((item) => [item.querySelector("dt").textContent, Number(item.querySelector("dd").textContent.replace(/\D/g, ""))]));
  return within.locator(".stats > div").evaluateAll(read);
}
