import { type Journal, defined } from "./call.js";
import type { MemoriesOfTask, Recalled, Scope } from "./generated/types.js";
import { type StoreOptions, callCore } from "./store.js";

export interface SearchOptions extends StoreOptions {
  scope: Scope;
  /** At most 100. By default 10. */
  limit?: number;
}

export interface TaskMemoriesOptions extends StoreOptions {
  journal: Journal;
  /** Which of the task's sessions to give. By default the first 20. */
  offset?: number;
  limit?: number;
}

/** Asks Memory Core's own search, so the result is what an agent would recall for these words. */
export function search(words: string, options: SearchOptions): Promise<Recalled[]> {
  return callCore(options, (core, _, log, { limit = 10, ...rest }) => core.search(log, defined({ ...rest, words, limit })));
}

/** Gives each session that a task wrote to beside the memories that came from it. */
export function memoriesOfTask(task: string, options: TaskMemoriesOptions): Promise<MemoriesOfTask> {
  return callCore(options, (core, call, log, { limit = 20, ...rest }) =>
    core.memories_of_task(call.state, log, defined({ ...rest, task, limit })),
  );
}
