// Where a page on a web server finds its parts: beside itself, under whatever path it is served from.

async function readPart(name = "") {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name}: HTTP ${response.status}`);
  return response.arrayBuffer();
}

async function startWorker() {
  return new Worker("worker.js");
}
