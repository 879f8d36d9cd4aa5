// Runs the memferry commands of each page of the manual, in order, against services of its own.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { jsonl, MEMORIES } from "../browser/support/fixtures.mjs";
import { binary, root } from "../browser/support/paths.mjs";
import { startServer } from "../browser/support/process.mjs";
import { blocks, pages } from "./manual.mjs";

const PROMISED_IN_PROSE = {
  MEMORY_CORE_API_KEY: "key",
  MEMORY_CORE_SERVICE_ID: "default",
  MEMORY_CORE_TEAM_ID: "support",
  MEMORY_CORE_AGENT_ID: "helper",
  OBS_REGION: "cn-southwest-2",
  OBS_ACCESS_KEY_ID: "test-access-key",
  OBS_SECRET_ACCESS_KEY: "test-secret-key",
};

/** A folder with the files that the manual names. It is the home folder too, so that nobody's real logs are read. */
function readersFolder(t) {
  const folder = mkdtempSync(path.join(tmpdir(), "memferry-manual-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const sample = readFileSync(path.join(root, "core/sample.jsonl"), "utf8");
  writeFileSync(path.join(folder, "traces.jsonl"), sample.replaceAll("Juniper assistant", "Support Bot"));
  writeFileSync(path.join(folder, "memories.jsonl"), jsonl("memories.jsonl", MEMORIES).buffer);
  copyFileSync(path.join(root, "tests/fixtures/chats.zip"), path.join(folder, "chatgpt-export.zip"));
  const prompt = { type: "user", uuid: "1", parentUuid: null, sessionId: "s", timestamp: "2026-09-08T06:30:20Z", message: { role: "user", content: "I prefer tabs." } };
  mkdirSync(path.join(folder, ".claude/projects/shop"), { recursive: true });
  writeFileSync(path.join(folder, ".claude/projects/shop/s.jsonl"), `${JSON.stringify(prompt)}\n`);
  // To SQLite, an empty file is an empty database.
  mkdirSync(path.join(folder, "memory-tdai"));
  writeFileSync(path.join(folder, "memory-tdai/vectors.db"), "");
  return folder;
}

async function start(t, program, ...args) {
  const server = await startServer(binary(program), args);
  t.after(server.close);
  return server;
}

for (const [name, text] of pages) {
  const script = blocks(text, "sh").filter((block) => /^(memferry|export) /m.test(block)).join("");
  if (!script) continue;

  test(`the commands of ${name} work`, async (t) => {
    const cwd = readersFolder(t);
    writeFileSync(path.join(cwd, "memferry.toml"), blocks(pages.get("docs/saved-job.md"), "toml")[0]);
    const { opik, langfuse, gateway } = JSON.parse((await start(t, "doubles", path.join(cwd, "traces.jsonl"))).line);
    const other = JSON.parse((await start(t, "doubles")).line).gateway;
    const drill = JSON.parse((await start(t, "doubles")).line).gateway;
    const env = { ...PROMISED_IN_PROSE, MEMORY_CORE_URL: gateway, HOME: cwd, TMPDIR: cwd };
    env.PATH = path.dirname(binary("memferry")) + path.delimiter + process.env.PATH;
    // The bucket already holds an export, and each store some memories.
    let setUp = [gateway, other].map((url) => `MEMORY_CORE_URL=${url} memferry import memories.jsonl --one-user --user-id alice --state-file earlier.json\n`).join("");
    const imported = "memferry import traces.jsonl --user-from auto --agent-per-person";
    if (script.includes("memferry forget")) setUp += `${imported}\n`;
    if (script.includes("drill.internal")) setUp += `${imported} --state-file earlier.json\n`;
    if (script.includes("obs://")) {
      env.OBS_ENDPOINT = (await start(t, "seaweed")).url;
      setUp += "memferry import memories.jsonl --out obs://memories/exports/memories_JOB.jsonl\n";
    }

    if (script.includes("--langfuse-url")) {
      Object.assign(env, { LANGFUSE_PUBLIC_KEY: "pk-lf-double-public", LANGFUSE_SECRET_KEY: "sk-lf-double-secret" });
      const { data } = JSON.parse(readFileSync(path.join(root, "tests/fixtures/langfuse/api-v2-cursor/input/page-2.json"), "utf8"));
      await fetch(`${langfuse}/double/rows`, { method: "POST", body: JSON.stringify(data) });
    }

    const here = { "https://cloud.langfuse.com": langfuse, "http://localhost:5173": opik, "http://127.0.0.1:8420": gateway, "http://test.internal:8420": other, "http://drill.internal:8420": drill };
    const local = script
      .replace(/https?:\/\/[^\s/]+/g, (origin) => here[origin] ?? assert.fail(`${origin} has no stand-in`))
      .replace(/(\w+)=…/g, (_, variable) => `${variable}=${env[variable] ?? "key"}`)
      .replaceAll("my-bucket", "memories");
    const run = spawnSync("bash", ["--norc", "-exc", setUp + local], { cwd, env, input: "y\ny\n", encoding: "utf8" });
    assert.equal(run.status, 0, run.stdout + run.stderr);
    if (script.includes("receipt.json")) {
      const { plan, erased } = JSON.parse(readFileSync(path.join(cwd, "receipt.json"), "utf8"));
      assert.ok(erased.messages > 0 && erased.messages === plan.messages);
    }
  });
}
