import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** Starts a server that prints its address on standard output. Returns `{ url, line, close }`. */
export async function startServer(program, args = [], env = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn");
  const exited = once(child, "exit");
  for await (const line of createInterface({ input: child.stdout })) {
    const url = /https?:\/\/[^\s"]+/.exec(line)?.[0];
    if (!url) continue;
    setImmediate(() => child.stdout.resume());
    return {
      url,
      line,
      async close() {
        child.kill();
        await exited;
      },
    };
  }
  throw new Error(`${program} ended without printing an address`);
}
