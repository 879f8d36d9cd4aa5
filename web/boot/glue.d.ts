// What wasm-bindgen's script defines. The files beside this one are served as they are, so they must use no
// type syntax.

declare const wasm_bindgen: {
  (options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  initSync(options: { module: WebAssembly.Module }): unknown;
  start_page(worker: Worker): void;
  start_worker(): void;
};
