// The single steps of a preview, for callers who keep traces in their own way.

import { defined } from "./call.js";
import { MemferryError, translated } from "./error.js";
import type { Said } from "./generated/types.js";
import type { Rules } from "./preview.js";
import { type Core, loadCore } from "./wasm.js";

/** What was said in one trace or span, its resent history included: cleaned and masked, but not split. */
export async function extract(trace: object | string, rules?: Rules): Promise<Said[]> {
  const json = typeof trace === "string" ? trace : JSON.stringify(trace ?? null);
  return step((core) => core.extract(json, defined(rules ?? {})));
}

/** Joins the messages of one thread's traces, oldest first: resent history comes once, a real repeat twice. */
export function merge(traces: readonly (readonly Said[])[]): Promise<Said[]> {
  return step((core) => core.merge(defined(traces)));
}

/** Pieces of at most 8,192 UTF-16 units that join to the text. No character is cut in two. */
export function split(text: string): Promise<string[]> {
  return step((core) => core.split(textual(text)));
}

/** The session that a thread is written to. For a trace with no thread, give the trace's id. */
export function sessionId(projectId: string, threadId: string): Promise<string> {
  return step((core) => core.session_id(textual(projectId), textual(threadId)));
}

async function step<T>(work: (core: Core) => T): Promise<T> {
  const core = await loadCore();
  try {
    return work(core);
  } catch (thrown) {
    throw translated(thrown);
  }
}

function textual(value: unknown): string {
  if (typeof value === "string") return value;
  throw new MemferryError("usage", {
    en: `An argument that must be a string is ${typeof value}; convert it first.`,
    zh: `应为字符串的参数实际是 ${typeof value}；请先转换。`,
  });
}
