import { defined } from "./call.js";
import type { Filter, Imported, ImportedMemories, MemorySettings, Scope, Verified } from "./generated/types.js";
import type { Input } from "./input.js";
import { type PreviewOptions, sourceOf } from "./preview.js";
import { type StoreOptions, callCore } from "./store.js";

interface TargetOptions extends StoreOptions {
  /** `user_id` may be left out only when each end user gets a scope of their own. */
  scope: Partial<Scope> & Pick<Scope, "team_id" | "agent_id">;
  /** Needed when the traces name more than one end user. */
  people?: { mode: "one_user" } | { mode: "each_their_own"; ids?: Record<string, string> };
  /** Lets `people.ids` give several people one id. */
  merge_people?: boolean;
  /**
   * Needed when several people would go into one agent, whose profile Memory Core draws from all of its users. In
   * `template`, `{user}` and `{agent}` stand for those ids; `agents` names an agent by user id.
   */
  profile?: { mode: "shared" } | { mode: "agent_per_person"; template?: string; agents?: Record<string, string> };
  /** Plans everything and writes nothing. */
  dry_run?: boolean;
}

export interface ImportOptions extends TargetOptions, PreviewOptions {}

export interface ImportMemoriesOptions extends TargetOptions {
  filter?: Partial<Pick<Filter, "people" | "from" | "until">>;
  memories?: Partial<Omit<MemorySettings, "type_map">>;
}

export interface VerifyOptions extends ImportOptions, Pick<ImportMemoriesOptions, "memories"> {
  /** Writes what is missing, and then looks again. */
  repair?: boolean;
  /** Extracts again the messages that this journal sent for extraction, and never saw give a memory. */
  redo?: boolean;
  /** Repairs, and removes doubles too. It is given the rows that are to go, and nothing goes until it has saved them. */
  replace?: (rows: File) => unknown;
}

/** What can be read more than once. A manifest is known by its name, so give a backup as `File`s. */
export type MemoryFile = string | ArrayBuffer | ArrayBufferView | Blob;

/** Writes to Memory Core what it lacks of these conversations, and reads it back. To resume, call it again. */
export async function importTraces(input: Input, options: ImportOptions): Promise<Imported> {
  const { files, service } = sourceOf(input, options?.language);
  return callCore(options, (core, call, log, rest) =>
    core.import_traces(call.state, log, call.files(files), grouped(rest, service)),
  );
}

/** Restores a backup, or imports any memories in AgentArts JSONL. */
export async function importMemories(
  input: MemoryFile | Iterable<MemoryFile>,
  options: ImportMemoriesOptions,
): Promise<ImportedMemories> {
  const { files, service } = sourceOf(input, options?.language);
  return callCore(options, (core, call, log, rest) =>
    core.import_memories(call.state, log, call.files(files, true), grouped(rest, service)),
  );
}

/** Compares Memory Core with traces or memories. Give it the options that their import had. */
export async function verify(input: Input, options: VerifyOptions): Promise<Verified> {
  const { files, service } = sourceOf(input, options?.language);
  return callCore(options, (core, call, log, { repair = false, redo = false, replace, ...rest }) =>
    core.verify(call.state, log, call.files(files, true), grouped(rest, service), { repair, redo }, replace && call.guarded(replace)),
  );
}

/** Whatever has no place of its own must be a rule for reading, or is refused as one. */
function grouped(options: Partial<VerifyOptions>, service: object | undefined): unknown {
  const { memory, writing, scope, people, merge_people, profile, dry_run, filter, memories, ...reading } = options;
  return defined({ memory, writing, scope, people, merge_people, profile, dry_run, filter, memories, reading, service });
}
