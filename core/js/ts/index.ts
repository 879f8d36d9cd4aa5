export { MemferryError } from "./error.js";
export type * from "./generated/types.js";
export { type ImportOptions, type Imported, importTraces } from "./import.js";
export type { Content, Input } from "./input.js";
export type { Control, Journal } from "./job.js";
export type { Conversation, Message } from "./pages.js";
export { type OpikOptions, type Preview, type PreviewOptions, type Rules, fromOpik, preview } from "./preview.js";
export { extract, merge, sessionId, split } from "./steps.js";
export { type WasmSource, setWasmSource } from "./wasm.js";
