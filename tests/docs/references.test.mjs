// What the manual points at must exist: pages, headings, flags and error messages.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { binary, root } from "../browser/support/paths.mjs";
import { blocks, pages } from "./manual.mjs";

const links = (text) => [...text.matchAll(/\]\((?!https?:)([^)]+)\)/g)].map((match) => match[1]);
const anchor = (heading) => heading.toLowerCase().replace(/[^\p{L}\d -]/gu, "").replaceAll(" ", "-");

test("every link leads to a file and a heading", () => {
  for (const [name, text] of pages) {
    for (const link of links(text)) {
      const [file, fragment] = link.split("#");
      const target = file ? path.posix.join(path.dirname(name), file) : name;
      assert.ok(existsSync(path.join(root, target)), `${name}: ${link}`);
      const headings = () => [...pages.get(target).matchAll(/^#+ (.*)$/gm)].map((match) => anchor(match[1]));
      assert.ok(!fragment || headings().includes(fragment), `${name}: ${link}`);
    }
  }
});

test("the Chinese README has the English one's commands and links", () => {
  const outline = (text) => ({
    commands: blocks(text, "sh").map((block) => block.replace(/ +#.*/g, "")),
    links: links(text).map((link) => link.replace(".zh-CN", "")),
  });
  assert.deepEqual(outline(pages.get("README.zh-CN.md")), outline(pages.get("README.md")));
});

test("every flag is in the manual, and the command line's page invents none", () => {
  const flags = (text) => new Set(text.match(/(?<![\w-])--[a-z][a-z-]+/g));
  const commands = ["serve", "preview", "import", "verify", "undo", "forget", "search", "tasks", "export", "restore", "copy", "snapshot"];
  const real = flags(commands.map((command) => execFileSync(binary("memferry"), [command, "--help"])).join());
  const documented = flags([...pages.values()].join());
  assert.deepEqual([...real].filter((flag) => !documented.has(flag)), []);
  assert.deepEqual([...flags(pages.get("docs/command-line.md"))].filter((flag) => !real.has(flag)), []);
});

test("troubleshooting quotes messages that exist", () => {
  const sources = ["core/src", "core/base/src", "core/reading/src", "cli/src", "web"].flatMap((folder) =>
    readdirSync(path.join(root, folder), { recursive: true })
      .filter((name) => name.endsWith(".rs"))
      .map((name) => readFileSync(path.join(root, folder, name), "utf8")),
  );
  const cells = pages.get("docs/troubleshooting.md").match(/^\| `[^|]+/gm);
  const quotes = cells.flatMap((cell) => [...cell.matchAll(/`([^`]+)`/g)].map((match) => match[1]));
  assert.deepEqual(quotes.filter((quote) => !sources.some((source) => source.includes(quote))), []);
});
