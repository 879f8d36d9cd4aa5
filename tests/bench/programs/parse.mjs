// parse.mjs FILE: the least that a Node program must do to read traces.
import { eachLine } from "../measure.mjs";

let traces = 0;
await eachLine(process.argv[2], (line) => (traces += Number("id" in JSON.parse(line))));
console.log(JSON.stringify({ traces }));
