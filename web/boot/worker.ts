// Starts the worker on its first message, the compiled wasm. Nothing here waits, so it sees every later message.

addEventListener(
  "message",
  (event) => {
    wasm_bindgen.initSync({ module: event.data });
    wasm_bindgen.start_worker();
  },
  { once: true },
);
