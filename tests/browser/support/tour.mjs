// A walk through every screen and dialog.
import { readFile } from "node:fs/promises";
import path from "node:path";
import { startEmbeddings } from "./embeddings.mjs";
import { MEMORIES, jsonl, threads } from "./fixtures.mjs";
import { root } from "./paths.mjs";
import { KEY, SERVICE_ID, guardGateway, startServices } from "./services.mjs";
import * as steps from "./steps.mjs";

const { button, dialog } = steps;

/** Calls `look(page, name)` at each stop, once nothing on it is still loading. */
export async function tour(t, visit, look) {
  const services = await startServices(t, path.join(root, "core/sample.jsonl"));
  const page = await visit(t, { url: services.page, reducedMotion: "reduce" });
  const stop = async (name, ready) => {
    await ready?.first().waitFor();
    await page.waitForFunction(() => !document.querySelector(".loading, [aria-busy=true]"));
    await look(page, name);
  };
  const choose = (file) => page.locator("input[type=file]").first().setInputFiles(file);
  const close = () => button(dialog(page), "Close").click();
  const peek = async (name, opener, ready = dialog(page)) => {
    await opener.click();
    await stop(name, ready);
    await close();
  };

  await stop("start");
  await peek("from-bucket", button(page, "Import from a bucket"));
  await peek("from-store", button(page, "Copy from another store"));
  for (const section of ["Browse", "Tasks", "Export"]) {
    await steps.goTo(page, section);
    await stop(`${section.toLowerCase()}-empty`);
  }
  await button(page, "Bucket").click();
  await stop("export-bucket");

  await steps.goTo(page, "Import");
  await choose(jsonl("notes.txt", ["Buy milk"]));
  await stop("start-error", page.getByRole("alert"));
  await page.getByLabel("Opik link").fill(`${services.opik}/default/projects`);
  await button(page, "Connect").click();
  await stop("opik", steps.heading(page, "Projects"));
  await page.getByRole("checkbox", { name: "Juniper assistant" }).check();
  await button(page, "Preview").click();
  await stop("preview", page.locator("button.bubble"));
  await button(page, "Filters").click();
  await steps.bubbles(page).nth(1).click();
  await stop("raw-trace", page.locator(".raw .source"));
  for (const panel of ["Left out", "Rules", "Fields"]) {
    await button(page, panel).click();
    await stop(panel.toLowerCase().replace(" ", "-"), steps.heading(page, panel));
  }
  await button(page, "Close the pane").click();
  await button(page, "Filters").click();
  await page.getByRole("checkbox", { name: "Turn 2" }).uncheck();
  await stop("turn-unticked");
  await page.getByRole("checkbox", { name: "Turn 2" }).check();
  await steps.importIntoBrowser(page);
  await stop("task-done");
  await peek("verify", button(page, "Verify"), button(page, "Save the report"));
  await button(page, "Undo…").click();
  await page.getByLabel("Only some conversations").check();
  await stop("undo", page.locator(".choices"));
  await close();
  await button(page, "Import what is new").click();
  await stop("nothing-new", page.locator(".empty"));
  await page.goBack();
  await button(page, "Browse").click();
  await stop("browse", steps.bubbles(page));
  await peek("storage", button(page, "Storage"));

  await steps.startOver(page);
  await steps.dropFiles(page, jsonl("memories.jsonl", [...MEMORIES, { strategy_type: "semantic" }]));
  await stop("memories");
  await steps.importIntoBrowser(page);
  await button(page, "Browse").click();
  await stop("browse-memories", page.locator(".memory-text"));
  const embeddings = await startEmbeddings();
  t.after(embeddings.close);
  await button(page, "Search by meaning").click();
  await page.getByLabel("Address").fill(embeddings.url);
  await page.getByLabel("Model").fill("double");
  await stop("meaning-form");
  await button(page, "Make vectors").click();
  await stop("meaning-on", page.getByText("Vectors for 3 of 3"));
  await close();
  await steps.search(page, "window");
  await stop("memories-found", page.locator("mark"));

  const guard = await guardGateway(t, services.gateway, { holdAt: 30 });
  await steps.startOver(page);
  await steps.dropFiles(page, jsonl("support-chat.jsonl", threads(80, (n) => ["ana", "bo", "chen", undefined][n % 4])));
  await steps.describeMemoryCore(page, { url: guard.url, serviceId: SERVICE_ID, key: KEY });
  await button(page, "Test connection").click();
  await stop("destination", dialog(page).locator(".notice"));
  await button(page, "Use this store").click();
  await dialog(page).waitFor({ state: "hidden" });
  await button(page, "Import").click();
  await stop("people", steps.radio(page, /^Keep each person separate/));
  await steps.radio(page, /^Keep each person separate/).check();
  await steps.radio(page, /^An agent for each person/).check();
  await page.getByText("Which, and why").click();
  await stop("who-goes-where", page.getByText("agent default-ana"));
  await steps.confirmImport(page);
  await guard.holding;
  await stop("task-running", button(page, "Pause"));
  await page.reload();
  await stop("task-needs-key", button(page, "Carry on"));
  await button(page, "Cancel task").click();
  await stop("task-cancelled", steps.heading(page, "Cancelled"));
  await steps.goTo(page, "Import");
  await steps.dropFiles(page, jsonl("few.jsonl", threads(3, () => "ana")));
  await steps.importIntoMemoryCore(page, { url: services.gateway, serviceId: SERVICE_ID, key: KEY, agentId: "other" });
  await stop("task-remembered", page.locator(".made"));

  await steps.goTo(page, "Import");
  await button(page, "Save as a job").click();
  await stop("save-job", dialog(page).locator(".primary[aria-disabled=false]"));
  const [job] = await Promise.all([page.waitForEvent("download"), dialog(page).locator(".primary").click()]);
  await steps.startOver(page);
  const saved = { name: job.suggestedFilename(), mimeType: "text/plain", buffer: await readFile(await job.path()) };
  await choose(saved);
  await stop("open-job", dialog(page));
  await close();
  await steps.dropFiles(page, path.join(root, "tests/fixtures/chats.zip"));
  await stop("chat-export", steps.bubbles(page));
  await page.goBack();
  await stop("start-held", page.locator("button.notice"));

  const profile = (content) => ({ content, strategy_type: "summary", assistant_id: "other", extraction_meta: { source: "memory_core", layer: "l3" } });
  await steps.dropFiles(page, jsonl("monday.jsonl", [profile("Takes the train.")]));
  await steps.startImport(page);
  await steps.outcome(page);
  await steps.startOver(page);
  await steps.dropFiles(page, jsonl("tuesday.jsonl", [{ ...MEMORIES[0], assistant_id: "other" }, profile("Cycles.")]));
  await peek("restore", button(page, "Import"), page.getByText("Which profile?"));

  await steps.goTo(page, "Browse");
  await stop("browse-memory-core", page.locator(".toolbar"));
  await button(page, "Forget a person…").click();
  await dialog(page).getByLabel("User id").fill("ana");
  await stop("forget");
  await button(page, "Find").click();
  await stop("forget-found", dialog(page).locator(".facts"));
  await peek("forgotten", button(page, "Erase"), steps.heading(page, "Forgotten"));

  await steps.goTo(page, "Tasks");
  await stop("tasks");
  await peek("delete-task", button(page, /^Delete task/).first());
}
