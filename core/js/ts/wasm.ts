// Loads the WebAssembly the first time that it is needed. There are two builds: a small one for previewing
// files, and a full one that also talks to Opik and Memory Core.

import { MemferryError } from "./error.js";
import type * as full from "./generated/full.js";
import * as preview from "./generated/preview.js";

/** @internal */
export type FullCore = typeof full;
/** @internal */
export type Core = Omit<typeof preview, "default" | "initSync">;
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

let chosen: WasmSource | undefined;

/** Only for a bundler that does not carry the wasm along by itself. Call it before anything else. */
export function setWasmSource(source: WasmSource): void {
  chosen = source;
}

/** @internal */
export const loadFullCore = once(async (): Promise<FullCore> => {
  const core = await import("./generated/full.js");
  await start(core, chosen ?? new URL("./generated/full_bg.wasm", import.meta.url));
  return core;
});

/** @internal */
export const loadCore = once(async (): Promise<Core> => {
  if (chosen) return loadFullCore();
  await start(preview, new URL("./generated/preview_bg.wasm", import.meta.url));
  return preview;
});

/** Keeps a success, and tries again after a failure. */
function once<T>(load: () => Promise<T>): (language?: string) => Promise<T> {
  let loading: Promise<T> | undefined;
  return (language) =>
    (loading ??= load().catch((cause: unknown) => {
      loading = undefined;
      const messages = {
        en: "memferry's WebAssembly could not be loaded; check that it is served beside the script (or call setWasmSource), and that the page's policy allows 'wasm-unsafe-eval'.",
        zh: "无法加载 memferry 的 WebAssembly；请确认它与脚本一同发布（或调用 setWasmSource），且页面的安全策略允许 'wasm-unsafe-eval'。",
      };
      throw new MemferryError("unreachable", messages, language, { cause });
    }));
}

/** The asynchronous loader names `Request`, which makes Node spend 60 ms on loading its whole HTTP client. */
async function start(core: typeof preview | FullCore, source: WasmSource): Promise<void> {
  if (source instanceof URL && source.protocol === "file:") core.initSync({ module: await readFile(source) });
  else await core.default({ module_or_path: source });
}

/** Node's `fetch` does not read files. The name is a variable so that browser bundlers leave it alone. */
async function readFile(url: URL): Promise<BufferSource> {
  const name = "node:fs/promises";
  const files = await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
  return files.readFile(url);
}
