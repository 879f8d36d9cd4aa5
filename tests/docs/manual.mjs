import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { root } from "../browser/support/paths.mjs";

const names = ["README.md", "README.zh-CN.md", "CHANGELOG.md"];
names.push(...readdirSync(path.join(root, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`));

/** The text of each page of the manual, by its path from the root. */
export const pages = new Map(names.map((name) => [name, readFileSync(path.join(root, name), "utf8")]));

export function blocks(text, language) {
  return [...text.matchAll(/^```(\w*)\n(.*?)^```$/gms)].filter((match) => match[1] === language).map((match) => match[2]);
}
