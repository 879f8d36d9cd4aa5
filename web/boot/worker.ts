// Starts the worker on its first message, the wasm. Nothing here waits, so `start` sees every later message.

addEventListener(
  "message",
  (event) => {
    wasm_bindgen.initSync({ module: event.data });
    wasm_bindgen.start();
  },
  { once: true },
);
