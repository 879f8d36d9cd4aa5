import { readFileSync } from "node:fs";
import path from "node:path";
import { root } from "../browser/support/paths.mjs";

/** The first block in this language in docs/deployment.md, so that what is tested is what people copy. */
export function codeBlock(language) {
  const manual = readFileSync(path.join(root, "docs/deployment.md"), "utf8");
  return new RegExp(`^\`\`\`${language}\n(.*?)\n\`\`\``, "ms").exec(manual)[1];
}
