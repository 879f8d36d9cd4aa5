import { type Journal, defined } from "./call.js";
import type { Task, UndoMemories, UndoPlan, UndoSelection, Undone } from "./generated/types.js";
import { type StoreOptions, callCore } from "./store.js";

export interface PlanUndoOptions extends StoreOptions {
  journal: Journal;
  /** A task's id. By default the last import. */
  task?: string;
  /** By default all that the task wrote. */
  only?: Partial<UndoSelection>;
}

export interface UndoOptions extends StoreOptions {
  journal: Journal;
  /** By default the plan's `memories` go, and its `shared_memories` stay. A later undo can remove what stays. */
  memories?: UndoMemories;
}

/** The imports and exports in a journal, newest first. */
export function listTasks(journal: Journal): Promise<Task[]> {
  return callCore({ journal }, (core, _, log) => core.list_tasks(log));
}

/** Finds what taking back an import would remove, for someone to confirm. */
export function planUndo(options: PlanUndoOptions): Promise<UndoPlan> {
  return callCore(options, (core, call, log, rest) => core.plan_undo(call.state, log, defined(rest)));
}

/** Removes what a plan showed, and reads back. It is safe to abort and to repeat. */
export function undo(plan: UndoPlan, options: UndoOptions): Promise<Undone> {
  return callCore(options, (core, call, log, rest) => core.undo(call.state, log, defined(plan), defined(rest)));
}
