import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { binary } from "../../browser/support/paths.mjs";

/** Fresh doubles of Opik, Langfuse and the Gateway, for the length of the test `t`. */
export async function services(t) {
  const child = spawn(binary("doubles"), { stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn");
  t.after(() => child.stdin.end());
  const [line] = await once(createInterface({ input: child.stdout }), "line");
  const { opik, langfuse, gateway } = JSON.parse(line);
  const tell = (url, route, body) => fetch(`${url}/double/${route}`, { method: "POST", body: JSON.stringify(body) });
  const ask = async (url, route) => (await fetch(`${url}/double/${route}`)).json();
  return { opik, langfuse, gateway, tell, ask, rows: () => ask(gateway, "rows") };
}
