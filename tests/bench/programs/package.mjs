// package.mjs PROJECT preview|import FILE-OR-LINK: one call of the npm package.
import { readFile } from "node:fs/promises";
import { importFrom } from "../../package/support/installed.mjs";

const [folder, call, source] = process.argv.slice(2);
const { fromOpik, importTraces, preview } = await importFrom(folder);
const input = URL.canParse(source) ? fromOpik({ url: source }) : await readFile(source);
const { MEMORY_CORE_URL: url, MEMORY_CORE_API_KEY: key, MEMORY_CORE_SERVICE_ID: service_id, MEMORY_CORE_USER_ID: user_id } = process.env;

// A reading is timed without loading the code, as the original's is.
if (call === "preview") await preview([]);
const started = performance.now();
const { conversations = [] } = await (call === "preview"
  ? preview(input)
  : importTraces(input, { memory: { url, key, service_id }, scope: { team_id: "default", agent_id: "default", user_id } }));
const seconds = (performance.now() - started) / 1000;

const messages = conversations.reduce((sum, each) => sum + each.messages.length, 0);
console.log(JSON.stringify({ seconds, conversations: conversations.length, messages }));
