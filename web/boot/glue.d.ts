// What wasm-bindgen's script defines. The files beside this one are appended to that script as they are,
// so they must use no type syntax.

declare const wasm_bindgen: {
  (options: { module_or_path: BufferSource }): Promise<unknown>;
  initSync(options: { module: BufferSource }): unknown;
  start(worker?: Worker): void;
};
