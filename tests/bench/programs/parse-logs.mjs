// parse-logs.mjs PATH: the least that a Node program must do to read a folder of logs, or an export that is one list.
import { readFileSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { eachLine } from "../measure.mjs";

const source = process.argv[2];
let records = 0;
if (statSync(source).isDirectory()) {
  for (const name of readdirSync(source)) await eachLine(path.join(source, name), (line) => (records += Number("type" in JSON.parse(line))));
} else {
  records = JSON.parse(readFileSync(source, "utf8")).length;
}
console.log(JSON.stringify({ records }));
