import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, createReadStream, openSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Settings of the user's own must not point a measured program at a real service. */
const OWN_SETTINGS = /^(OPIK|MEMORY_CORE|AWS|RCLONE)_/;

/** Runs a program to its end. Gives `{ seconds, peak, output }`: resident megabytes, and the file that holds its stdout. */
export async function timeProgram(run, program, args, { env = {}, signal } = {}) {
  const [output, log] = [run.path(".out"), run.path(".log")];
  const streams = [output, log].map((file) => openSync(file, "w"));
  const inherited = Object.entries(process.env).filter(([name]) => !OWN_SETTINGS.test(name));
  const started = performance.now();
  const child = spawn(program, args, { env: { ...Object.fromEntries(inherited), ...env }, stdio: ["ignore", ...streams], signal });
  let peak = NaN;
  const watching = setInterval(() => (peak = highWaterMark(child.pid) ?? peak), 10);
  try {
    const [code] = await once(child, "exit");
    if (code !== 0) throw new Error(`${program} failed: ${readFileSync(log, "utf8").slice(-600)}`);
    return { seconds: (performance.now() - started) / 1000, peak, output };
  } finally {
    clearInterval(watching);
    streams.forEach(closeSync);
  }
}

/** Runs a file of `programs/`, which prints what it found as JSON. Its own `seconds`, if any, replace the process's. */
export async function timeScript(run, name, args, { flags = [], ...options } = {}) {
  const script = fileURLToPath(new URL(`programs/${name}.mjs`, import.meta.url));
  const timed = await timeProgram(run, process.execPath, [...flags, script, ...args], options);
  return { ...timed, ...JSON.parse(readFileSync(timed.output, "utf8")) };
}

/** Linux keeps the peak for as long as the process lives, so only its last 10 ms can be missed. */
function highWaterMark(pid) {
  try {
    return Number(/VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024 / 1e6;
  } catch {
    return undefined;
  }
}

/** Calls `each` with every line, as text. Much faster than `readline`, which would flatter us. */
export async function eachLine(source, each) {
  let rest = Buffer.alloc(0);
  for await (const chunk of typeof source === "string" ? createReadStream(source, { highWaterMark: 1 << 20 }) : source) {
    let start = 0;
    for (let end; (end = chunk.indexOf(10, start)) >= 0; start = end + 1) {
      const line = chunk.subarray(start, end);
      each((start === 0 ? Buffer.concat([rest, line]) : line).toString());
    }
    rest = start === 0 ? Buffer.concat([rest, chunk]) : chunk.subarray(start);
  }
}

export async function countLines(file) {
  let lines = 0;
  await eachLine(file, () => lines++);
  return lines;
}
