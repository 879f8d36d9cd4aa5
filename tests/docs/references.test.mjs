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
const sources = (folders) =>
  folders.flatMap((folder) =>
    readdirSync(path.join(root, folder), { recursive: true })
      .filter((name) => name.endsWith(".rs"))
      .map((name) => readFileSync(path.join(root, folder, name), "utf8")),
  );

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

test("each Chinese page has the English one's commands and links", () => {
  const outline = (text) => ({
    commands: blocks(text, "sh").map((block) => block.replace(/ +#.*/g, "")),
    links: links(text).map((link) => link.replace(".zh-CN", "")),
  });
  for (const name of ["README", "docs/first-import"]) {
    assert.deepEqual(outline(pages.get(`${name}.zh-CN.md`)), outline(pages.get(`${name}.md`)));
  }
});

test("the README lists every page", () => {
  const listed = links(pages.get("README.md").split("## Manual")[1]);
  const english = [...pages.keys()].filter((name) => name.startsWith("docs/") && !name.includes(".zh-CN"));
  assert.deepEqual(english.filter((name) => !listed.includes(name)), []);
});

test("the buttons that the first steps name are on the page, in each language", () => {
  const code = sources(["web/page"]).join();
  const steps = { "docs/first-import.md": "## In the page", "docs/first-import.zh-CN.md": "## 在页面中导入", "README.zh-CN.md": "## 首次导入之后" };
  for (const [name, heading] of Object.entries(steps)) {
    const labels = [...pages.get(name).split(heading)[1].split("\n## ")[0].matchAll(/\*\*(.+?)\*\*/g)].map((match) => match[1]);
    assert.ok(labels.length > 0);
    assert.deepEqual(labels.filter((label) => !code.includes(`"${label}"`)), [], name);
  }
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
  const code = sources(["core/src", "core/base/src", "core/reading/src", "cli/src", "web"]);
  const cells = pages.get("docs/troubleshooting.md").match(/^\| `[^|]+/gm);
  const quotes = cells.flatMap((cell) => [...cell.matchAll(/`([^`]+)`/g)].map((match) => match[1]));
  assert.deepEqual(quotes.filter((quote) => !code.some((source) => source.includes(quote))), []);
});
