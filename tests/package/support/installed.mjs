// The tests use the package as a stranger would: installed from the tarball, outside the checkout.
import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { cp, mkdtemp, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { dist, root } from "../../browser/support/paths.mjs";

export const run = promisify(execFile);
export const SAMPLE = path.join(root, "core/sample.jsonl");

/** A new project with the package installed: an empty one, or a copy of an example. */
export async function project(example) {
  const folder = await mkdtemp(path.join(tmpdir(), "memferry-package-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  if (example) await cp(path.join(root, "examples", example), folder, { recursive: true });
  else await writeFile(path.join(folder, "package.json"), '{ "type": "module" }');
  const [, version] = /^version = "(.+)"/m.exec(await readFile(path.join(root, "Cargo.toml"), "utf8"));
  const tarball = path.join(dist, `memferry-${version}.tgz`);
  await run("npm", ["install", "--no-audit", "--no-fund", "--ignore-scripts", tarball], { cwd: folder });
  return folder;
}

export function importFrom(folder, name = "memferry") {
  return import(pathToFileURL(createRequire(path.join(folder, "package.json")).resolve(name)));
}
