// Starts the page. The worker gets its wasm as the first message, so whatever the page posts next finds it ready.

/** A part lies beside the page or, in the single file, gzipped inside an element of that name. */
async function readPart(name = "") {
  const embedded = document.getElementById(name)?.textContent;
  if (embedded) {
    const gzip = new Blob([Uint8Array.from(atob(embedded), (byte) => byte.charCodeAt(0))]);
    return new Response(gzip.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  }
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name}: HTTP ${response.status}`);
  return response.arrayBuffer();
}

async function startWorker(name = "worker.js") {
  if (!document.getElementById(name)) return new Worker(name);
  return new Worker(URL.createObjectURL(new Blob([await readPart(name)], { type: "text/javascript" })));
}

Promise.all([startWorker(), readPart("memferry.wasm").then(WebAssembly.compile)])
  .then(async ([worker, module]) => {
    worker.postMessage(module);
    await wasm_bindgen({ module_or_path: module });
    wasm_bindgen.start_page(worker);
  })
  .catch((error) => {
    document.getElementById("load-failure")?.removeAttribute("hidden");
    reportError(error);
  });
