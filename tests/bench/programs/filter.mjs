// filter.mjs FILE OUT: the script that one would write to keep the valid semantic memories.
import { openSync, writeSync } from "node:fs";
import { eachLine } from "../measure.mjs";

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const isValid = ({ content, session_id, actor_id = "", assistant_id = "" }) =>
  typeof content === "string" &&
  content.length > 0 &&
  content.length <= 10_000 &&
  (!session_id || UUID.test(session_id)) &&
  actor_id.length <= 64 &&
  assistant_id.length <= 64;

const out = openSync(process.argv[3], "w");
const kept = [];
const flush = () => writeSync(out, kept.splice(0).join(""));
await eachLine(process.argv[2], (line) => {
  const memory = JSON.parse(line);
  if (isValid(memory) && memory.strategy_type === "semantic" && kept.push(`${line}\n`) === 1000) flush();
});
flush();
console.log("{}");
