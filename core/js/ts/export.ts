import { defined } from "./call.js";
import type { Filter, MemorySettings, Report } from "./generated/types.js";
import { type StoreOptions, callCore } from "./store.js";

export interface ExportOptions extends StoreOptions {
  /** With no agent, it reads every one that can be found. */
  scope: { team_id: string; agent_id?: string };
  /** With no `people`, it reads everyone who can be found, and the report's manifest says who they are. */
  filter?: Partial<Pick<Filter, "people" | "from" | "until">>;
  memories?: Partial<Pick<MemorySettings, "session_ids" | "strategy_types" | "type_map">>;
  /** Saves the messages too. */
  with_conversations?: boolean;
  /** Of the first file. By default `memories_<task id>.jsonl`. */
  name?: string;
}

export interface Exported {
  /** The memories, then any conversations, then the manifest. `importMemories` takes them as they are. */
  files: File[];
  report: Report;
}

/** Makes a backup of Memory Core. If it fails or finds nothing, it rejects, and so gives no file. */
export function exportMemories(options: ExportOptions): Promise<Exported> {
  return callCore(options, async (core, call, log, rest) => {
    const files: File[] = [];
    const report: Report = await core.export_memories(call.state, log, files, defined(rest));
    files.sort((one, other) => report.paths.indexOf(one.name) - report.paths.indexOf(other.name));
    return { files, report };
  });
}
