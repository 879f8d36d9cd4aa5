// Runs the recipes for cron and systemd as those would, with each file that they name in a folder of the test's.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { binary, root } from "../browser/support/paths.mjs";
import { startServer } from "../browser/support/process.mjs";
import { blocks, pages } from "./manual.mjs";

const page = pages.get("docs/every-day.md");
const run = promisify(execFile);
const setting = (unit, name) => new RegExp(`^${name}=(.*)$`, "m").exec(unit)[1];

async function install(t) {
  const folder = mkdtempSync(path.join(tmpdir(), "memferry-every-day-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const doubles = await startServer(binary("doubles"), [path.join(root, "core/sample.jsonl")]);
  t.after(doubles.close);
  const { opik, gateway } = JSON.parse(doubles.line);
  const alerts = [];
  const pager = createServer(async (request, response) => response.end(String(alerts.push(await text(request)))));
  await once(pager.listen(0, "127.0.0.1"), "listening");
  t.after(() => pager.close());

  const here = { "http://localhost:5173": opik, "http://127.0.0.1:8420": gateway, "https://alerts.example.com": `http://127.0.0.1:${pager.address().port}` };
  for (const block of ["ini", "bash", "text"].flatMap((language) => blocks(page, language))) {
    const local = block
      .replace(/https?:\/\/[^\s/]+/g, (origin) => here[origin] ?? assert.fail(`${origin} has no stand-in`))
      .replace(/\/(etc|var|usr\/local)\//g, (start) => folder + start)
      .replace("=…", "=key");
    const file = /^# (\/.*)$/m.exec(local)[1];
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, local, { mode: 0o700 });
  }
  mkdirSync(path.join(folder, "var/lib/memferry"), { recursive: true });
  symlinkSync(binary("memferry"), path.join(folder, "usr/local/bin/memferry"));
  return {
    alerts,
    env: { TMPDIR: folder, MEMFERRY_LANG: "en" },
    read: (file) => readFileSync(path.join(folder, file), "utf8"),
    rows: async () => (await (await fetch(`${gateway}/double/rows`)).json()).length,
    changeKey: () => fetch(`${gateway}/double/settings`, { method: "POST", body: JSON.stringify({ api_key: "another" }) }),
  };
}

test("the nightly run is silent until it fails", async (t) => {
  const machine = await install(t);
  const table = machine.read("etc/cron.d/memferry");
  const command = /^(?:[\d*]+ ){5}\w+ (.*)$/m.exec(table)[1];
  const night = () => run("/bin/sh", ["-c", command], { env: { ...machine.env, PATH: setting(table, "PATH") } });

  assert.deepEqual(await night(), { stdout: "", stderr: "" });
  const rows = await machine.rows();
  await night();
  assert.match(machine.read("var/lib/memferry/last-night.log"), /seen_traces=0 /);
  assert.ok(rows > 0);
  assert.deepEqual([await machine.rows(), machine.alerts], [rows, []]);

  await machine.changeKey();
  await assert.rejects(night(), { code: 1 });
  assert.match(machine.alerts.join(), /MEMORY_CORE_API_KEY/);
});

test("the watch stops cleanly when it is told to, and alerts when it must", async (t) => {
  const machine = await install(t);
  const start = (name) => {
    const unit = machine.read(`etc/systemd/system/${name}`);
    const variables = readFileSync(setting(unit, "EnvironmentFile"), "utf8").matchAll(/^(\w+)=(.*)$/gm);
    const env = { ...machine.env, ...Object.fromEntries([...variables].map((match) => match.slice(1))) };
    const cwd = unit.includes("WorkingDirectory") ? setting(unit, "WorkingDirectory") : "/";
    const child = spawn("/bin/sh", ["-c", `exec ${setting(unit, "ExecStart")}`], { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
    t.after(() => child.kill());
    return { child, unit, status: once(child, "exit").then(([status]) => status) };
  };

  const watch = start("memferry.service");
  const cycle = JSON.parse((await once(createInterface({ input: watch.child.stdout }), "line"))[0]);
  assert.deepEqual(Object.keys(cycle).sort(), Object.keys(JSON.parse(blocks(page, "json")[0])).sort());
  assert.ok(cycle.outcomes.written > 0);
  assert.equal(cycle.outcomes.written, await machine.rows());
  watch.child.kill("SIGTERM");
  assert.equal(await watch.status, 0);

  await machine.changeKey();
  assert.equal(await start("memferry.service").status, 1);
  assert.equal(await start(setting(watch.unit, "OnFailure")).status, 0);
  assert.match(machine.alerts.join(), /memferry has stopped/);
});
