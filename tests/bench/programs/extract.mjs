// extract.mjs IMPORTER FILE: parses each trace and hands it to that importer's `extractMessages`. Keeps nothing.
import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { eachLine } from "../measure.mjs";

const [importer, file] = process.argv.slice(2);
const { extractMessages } = await import(pathToFileURL(importer));
const bytes = await readFile(file);

let messages = 0;
const started = performance.now();
await eachLine([bytes], (line) => (messages += extractMessages(JSON.parse(line)).length));
console.log(JSON.stringify({ seconds: (performance.now() - started) / 1000, messages }));
