// What the calls on Memory Core have in common.

import { Call, type Control, type Journal } from "./call.js";
import type { Connection, Patience, WritingOptions } from "./generated/types.js";
import { type FullCore, loadFullCore } from "./wasm.js";

export interface StoreOptions extends Control {
  /** A dry run needs no key. With `user_key`, a registered user's, an export can also list the team's agents. */
  memory: Omit<Connection, "key"> & { key?: string; user_key?: string };
  /** Pacing, time-outs and the size of sessions. */
  writing?: Partial<Omit<WritingOptions, "dry_run" | "stitch" | "patience">> & { patience?: Partial<Patience> };
  /** Without one nothing is doubled either, but there is no undo, and Opik is read whole every time. */
  journal?: Journal;
}

/** @internal `work` gets the options that are the core's: all but the callbacks, the signal and the journal. */
export async function callCore<Options extends Partial<StoreOptions>, Result>(
  options: Options,
  work: (core: FullCore, call: Call, log: object, rest: Omit<Options, keyof Control | "journal">) => Promise<Result>,
): Promise<Result> {
  const { signal, onProgress, onEvent, language, journal, ...rest } = { ...options };
  const core = await loadFullCore(language);
  return Call.make(core, { signal, onProgress, onEvent, language }, (call) => work(core, call, call.log(journal), rest));
}
