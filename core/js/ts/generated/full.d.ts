/* tslint:disable */
/* eslint-disable */

export class CallState {
    free(): void;
    [Symbol.dispose](): void;
    cancel(): void;
    /**
     * The listener must catch what it throws.
     */
    constructor(listener?: Function | null);
    /**
     * A list of the next few, which is empty once all have been given.
     */
    next_conversations(): any;
    /**
     * Gives the overview, and keeps the conversations.
     */
    preview_files(files: any[], rules: any, filter: any): Promise<any>;
}

/**
 * Adds each finished `File` to `files`. They are a backup only if this succeeds.
 */
export function export_memories(call: CallState, log: any, files: Array<any>, options: any): Promise<any>;

export function extract(trace: string, rules: any): any;

export function forget(call: CallState, log: any, plan: any, options: any): Promise<any>;

export function import_memories(call: CallState, log: any, files: any[], options: any): Promise<any>;

export function import_traces(call: CallState, log: any, files: any[], options: any): Promise<any>;

export function lift_forgetting(log: any, person: string): Promise<any>;

export function list_forgotten(log: any, person?: string | null): Promise<any>;

export function list_tasks(log: any): Promise<any>;

export function memories_of_task(call: CallState, log: any, options: any): Promise<any>;

export function merge(traces: any): any;

export function plan_forget(call: CallState, log: any, options: any): Promise<any>;

export function plan_undo(call: CallState, log: any, options: any): Promise<any>;

/**
 * As `CallState::preview_files`, from a running Opik or Langfuse.
 */
export function preview_service(call: CallState, service: any, rules: any, filter: any): Promise<any>;

/**
 * Gives the `JobSpec`. `id_map` is the text of the file that the job names as that.
 */
export function read_job(toml: string, name?: string | null, id_map?: string | null): Promise<any>;

export function search(log: any, options: any): Promise<any>;

export function session_id(project_id: string, source: string): string;

export function split(text: string): string[];

export function start(): void;

export function undo(call: CallState, log: any, plan: any, options: any): Promise<any>;

/**
 * With `save_replaced`, it removes doubles too, once that has taken a file of the rows that are to go.
 */
export function verify(call: CallState, log: any, files: any[], options: any, steps: any, save_replaced?: Function | null): Promise<any>;

export type InitInput = RequestInfo | URL | Response | BufferSource | WebAssembly.Module;

export interface InitOutput {
    readonly memory: WebAssembly.Memory;
}

export type SyncInitInput = BufferSource | WebAssembly.Module;

/**
 * Instantiates the given `module`, which can either be bytes or
 * a precompiled `WebAssembly.Module`.
 *
 * @param {{ module: SyncInitInput }} module - Passing `SyncInitInput` directly is deprecated.
 *
 * @returns {InitOutput}
 */
export function initSync(module: { module: SyncInitInput } | SyncInitInput): InitOutput;

/**
 * If `module_or_path` is {RequestInfo} or {URL}, makes a request and
 * for everything else, calls `WebAssembly.instantiate` directly.
 *
 * @param {{ module_or_path: InitInput | Promise<InitInput> }} module_or_path - Passing `InitInput` directly is deprecated.
 *
 * @returns {Promise<InitOutput>}
 */
export default function __wbg_init (module_or_path: { module_or_path: InitInput | Promise<InitInput> } | InitInput | Promise<InitInput>): Promise<InitOutput>;
