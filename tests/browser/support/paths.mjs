// Where the tests find what was built, and the programs they drive.
import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../..", import.meta.url));
export const target = path.resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
export const dist = path.join(root, "dist");
/** What `cargo xtask page` builds. */
export const site = path.join(target, "page");

/** A binary of this workspace, such as `memferry`. */
export function binary(name) {
  return path.join(target, process.env.MEMFERRY_PROFILE ?? "debug", name);
}

/** The first of these programs that is on the PATH. */
export function onPath(...names) {
  const folders = process.env.PATH.split(path.delimiter);
  const found = names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on the PATH; "cargo xtask test" installs it`);
  return found;
}
