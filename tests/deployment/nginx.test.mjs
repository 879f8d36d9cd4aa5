// The recipe in docs/deployment.md, in real nginx, with only its ports and its folder changed.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { get } from "node:http";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { dist, onPath, root } from "../browser/support/paths.mjs";
import { KEY, SERVICE_ID, startServices, storedMessages } from "../browser/support/services.mjs";
import * as steps from "../browser/support/steps.mjs";
import { visitor } from "../browser/support/visit.mjs";
import { codeBlock } from "./manual.mjs";

const visit = visitor();

/** nginx cannot listen on port 0. */
async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Gives nginx's origin, and the Gateway behind it. */
async function startNginx(t) {
  const { opik, gateway } = await startServices(t, path.join(root, "core/sample.jsonl"));
  const folder = await mkdtemp(path.join(tmpdir(), "memferry-nginx-"));
  await cp(path.join(dist, "site"), path.join(folder, "memferry"), { recursive: true });
  const host = `127.0.0.1:${await freePort()}`;
  const changes = { "127.0.0.1:5173": new URL(opik).host, "127.0.0.1:8420": new URL(gateway).host, "127.0.0.1:8080": host, "/srv": folder };
  const recipe = Object.entries(changes).reduce((text, [from, to]) => {
    assert.ok(text.includes(from), `the recipe no longer has ${from}`);
    return text.replace(from, to);
  }, codeBlock("nginx"));
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${folder}/temp;`).join(" ");
  // As root, nginx looks up a default group that not every system has.
  const user = process.getuid() === 0 ? "user root;" : "";
  const file = path.join(folder, "nginx.conf");
  await writeFile(file, `${user} daemon off; master_process off; pid ${folder}/pid; events {} http { access_log off; ${temporary}\n${recipe}\n}`);

  const nginx = spawn(onPath("nginx"), ["-c", file, "-e", path.join(folder, "error.log")], { stdio: "inherit" });
  const exited = once(nginx, "exit");
  t.after(async () => {
    nginx.kill();
    await exited;
    await rm(folder, { recursive: true });
  });
  while (!(await fetch(`http://${host}/`).catch(() => null))) {
    assert.equal(nginx.exitCode, null, "nginx stopped");
    await setTimeout(50);
  }
  return { origin: `http://${host}`, gateway };
}

test("on one origin, the page carries an Opik project into Memory Core with no relay", async (t) => {
  const { origin, gateway } = await startNginx(t);
  const page = await visit(t, { url: origin });
  await steps.openOpikLink(page, `${origin}/opik/api`, { projects: ["Juniper assistant"] });
  const { Messages } = await steps.figures(page);
  const headline = await steps.importIntoMemoryCore(page, { url: `${origin}/memory`, serviceId: SERVICE_ID, key: KEY });
  assert.equal(headline, `Imported ${Messages} messages`);
  assert.equal((await storedMessages(gateway)).length, Messages);
});

test("the recipe passes on nothing that changes Opik, and answers to no other name", async (t) => {
  const { origin } = await startNginx(t);
  const status = async (method, route) => (await fetch(origin + route, { method })).status;
  assert.equal(await status("GET", "/opik/api/v1/private/projects"), 200);
  assert.equal(await status("POST", "/opik/api/v1/private/traces/delete"), 403);
  assert.equal(await status("DELETE", "/opik/api/v1/private/projects/some-id"), 403);
  assert.equal(await status("POST", "/memory/v3/atomic/update"), 404);
  const [reply] = await once(get(`${origin}/opik/api/v1/private/projects`, { headers: { host: "other.test" } }), "response");
  assert.equal(reply.resume().statusCode, 421);
});
