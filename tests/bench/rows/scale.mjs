// Time, memory and responsiveness as the input grows. The limits are meant for `--size full`.
import assert from "node:assert/strict";
import { cli } from "../hosts/cli.mjs";
import { PATIENCE, inPage, stopwatch, timeImport, timePreview, wasmMemory } from "../hosts/page.mjs";
import { countRows, startDoubles, storeAt } from "../services.mjs";
import { filterMemories } from "./memories.mjs";
import { previewSeconds } from "./reading.mjs";

function tenthAndWhole(run, shape, count) {
  return [run.workload(shape, count / 10), run.workload(shape, count)];
}

export async function scale(run, report) {
  const { traces, memories } = run.size;
  for (const [shape, count] of [["history", traces], ["threadless", traces], ["one-thread", traces / 5]]) {
    const [tenth, whole] = tenthAndWhole(run, shape, count);
    for (const host of run.hosts("cli", "package", "page")) {
      const seconds = { tenth: await previewSeconds(run, host, tenth), whole: await previewSeconds(run, host, whole) };
      report.growth({ workload: whole.label, via: host.name, ...seconds });
    }
  }
  const [tenth, whole] = tenthAndWhole(run, "memories", memories);
  for (const host of run.hosts("cli", "page")) {
    const seconds = async (workload) =>
      host === cli ? (await filterMemories(run, workload)).seconds : inPage(run, (tab) => timePreview(tab, workload));
    report.growth({ workload: whole.label, via: host.name, tenth: await seconds(tenth), whole: await seconds(whole) });
  }
}

/** The command line and the package import into the Gateway's double, and the page into "this browser". */
export async function checkpoint(run, report) {
  for (const [shape, count] of [["single", run.size.traces], ["one-thread", run.size.traces / 5]]) {
    const workloads = tenthAndWhole(run, shape, count);
    for (const host of run.hosts("cli", "package", "page")) {
      const [tenth, whole] = [await importTimes(run, host, workloads[0]), await importTimes(run, host, workloads[1])];
      for (const step of Object.keys(whole)) {
        report.growth({ workload: `${workloads[1].label}, ${step}`, via: host.name, tenth: tenth[step], whole: whole[step] });
      }
    }
  }
}

async function importTimes(run, host, workload) {
  if (host.name === "page") return { import: (await importInPage(run, workload)).seconds };
  const store = storeAt((await startDoubles(run)).gateway);
  const stateFile = run.path(".json");
  const times = { import: (await host.import(run, workload, store, stateFile)).seconds };
  times.again = (await host.import(run, workload, store, stateFile)).seconds;
  assert.equal(await countRows(store), workload.messages);
  return times;
}

function importInPage(run, workload) {
  return inPage(run, async (tab) => {
    await timePreview(tab, workload);
    const { seconds, imported } = await timeImport(tab);
    assert.equal(imported, workload.messages ?? workload.memories);
    return { seconds, peak: await wasmMemory(tab) };
  });
}

export async function peak(run, report) {
  const traces = run.workload("history", run.size.traces);
  const memories = run.workload("memories", run.size.memories);
  for (const { name: via } of run.hosts("cli", "page")) {
    const check = (workload, step, { peak: ours }, limit) => report.limit({ workload: `${workload.label}, ${step}`, via, ours, limit, unit: "MB" });
    if (via === "page") {
      check(traces, "preview and import", await importInPage(run, traces), 300);
      check(memories, "preview and import", await importInPage(run, memories), 150);
      continue;
    }
    check(traces, "preview", await cli.preview(run, traces.file), 300);
    check(traces, "import", await cli.import(run, traces, storeAt((await startDoubles(run)).gateway)), 300);
    check(memories, "file to file", await filterMemories(run, memories), 150);
  }
}

export async function smooth(run, report) {
  const workload = run.workload("single", run.size.traces);
  await inPage(run, async (tab) => {
    const line = (step, figures) => report.limit({ workload: `${workload.label}, ${step}`, via: "page", ...figures });
    const firstShown = await stopwatch(tab, ".entry");
    const reading = await timePreview(tab, workload);
    line("first conversation shown", { ours: await firstShown(), limit: reading, unit: "s" });

    // Finding elements by role is itself a long task on the main thread, so this part uses CSS alone.
    const settled = () => tab.locator(".pane[aria-busy=false] .entry").first().waitFor({ timeout: PATIENCE });
    await settled();
    const longTasks = await tab.evaluateHandle(() => {
      const durations = [];
      new PerformanceObserver((list) => durations.push(...list.getEntries().map((task) => task.duration))).observe({ type: "longtask" });
      return durations;
    });
    await tab.locator(".virtual").first().hover();
    for (const pixels of [...Array(30).fill(400), ...Array(10).fill(40_000), -1e7]) {
      await tab.mouse.wheel(0, pixels);
      await tab.waitForTimeout(30);
    }
    for (const words of ["refund", "发票", "invoice warehouse"]) {
      await tab.locator("input[type=search]").fill("");
      await tab.keyboard.type(words, { delay: 60 });
      await tab.locator(".pane[aria-busy=false]").waitFor({ timeout: PATIENCE });
    }
    await tab.locator("input[type=search]").fill("");
    await tab.locator(".pane-head [aria-expanded]").click();
    for (const from of ["2026-01-02", "2025-12-31"]) {
      await tab.locator(".filters input[type=date]").first().fill(from);
      await tab.locator(".pane[aria-busy=false]").waitFor({ timeout: PATIENCE });
    }
    await settled();
    // The browser reports only tasks over 50 ms, so 0 means that there was none.
    line("longest task over 50 ms while scrolling, searching and filtering", { ours: Math.max(0, ...(await longTasks.jsonValue())), limit: 50, unit: "ms" });
  });
}
