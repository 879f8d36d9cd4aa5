// Starts the page. The worker gets its wasm as the first message, so whatever the page posts next finds it ready.

Promise.all([
  startWorker(),
  readPart("worker.wasm"),
  readPart("page.wasm").then((bytes) => wasm_bindgen({ module_or_path: bytes })),
])
  .then(([worker, wasm]) => {
    worker.postMessage(wasm, [wasm]);
    wasm_bindgen.start(worker);
  })
  .catch((error) => {
    document.getElementById("load-failure")?.removeAttribute("hidden");
    reportError(error);
  });
