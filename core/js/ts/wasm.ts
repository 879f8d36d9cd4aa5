// Loads the WebAssembly the first time that it is needed.

import { MemferryError } from "./error.js";
import instantiate, * as core from "./generated/core.js";

export type Core = typeof core;
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

let chosen: WasmSource | undefined;
let loading: Promise<Core> | undefined;

/** Only for a bundler that does not carry the wasm along by itself. Call it before anything else. */
export function setWasmSource(source: WasmSource): void {
  chosen = source;
}

export function loadCore(language?: string): Promise<Core> {
  loading ??= load().catch((cause: unknown) => {
    loading = undefined;
    const messages = {
      en: "memferry's WebAssembly could not be loaded; check that it is served beside the script (or call setWasmSource), and that the page's policy allows 'wasm-unsafe-eval'.",
      zh: "无法加载 memferry 的 WebAssembly；请确认它与脚本一同发布（或调用 setWasmSource），且页面的安全策略允许 'wasm-unsafe-eval'。",
    };
    throw new MemferryError("unreachable", messages, language, { cause });
  });
  return loading;
}

async function load(): Promise<Core> {
  const source = chosen ?? new URL("./generated/core_bg.wasm", import.meta.url);
  const isFile = source instanceof URL && source.protocol === "file:";
  await instantiate({ module_or_path: isFile ? readFile(source) : source });
  return core;
}

/** Node's `fetch` does not read files. The name is a variable so that browser bundlers leave it alone. */
async function readFile(url: URL): Promise<BufferSource> {
  const name = "node:fs/promises";
  const files = await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
  return files.readFile(url);
}
