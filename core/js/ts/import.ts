import { MemferryError } from "./error.js";
import type { Connection, Overview, Patience, People, Report, Scope, WritingOptions } from "./generated/types.js";
import type { Input } from "./input.js";
import { type Journal, Run } from "./job.js";
import { type PreviewOptions, read, sourceOf } from "./preview.js";
import { loadFullCore } from "./wasm.js";

export interface ImportOptions extends PreviewOptions {
  /** A dry run needs no key. */
  memory: Omit<Connection, "key"> & { key?: string };
  /** `user_id` may be left out only when each end user gets a scope of their own. */
  scope: Partial<Scope> & Pick<Scope, "team_id" | "agent_id">;
  /** Needed when the traces name more than one end user. */
  people?: { mode: "one_user" } | { mode: "each_their_own"; ids?: Record<string, string> };
  /** Plans everything and writes nothing. */
  dry_run?: boolean;
  /** Pacing, time-outs and the size of sessions. */
  writing?: Partial<Omit<WritingOptions, "dry_run" | "stitch" | "patience">> & { patience?: Partial<Patience> };
  /** Without one nothing is doubled either, but the import cannot be undone. */
  journal?: Journal;
}

export interface Imported extends Overview {
  report: Report;
}

/** Writes to Memory Core what it lacks of these conversations, and reads it back. To resume, call it again. */
export async function importTraces(input: Input, options: ImportOptions): Promise<Imported> {
  const { signal, onProgress, onEvent, language, journal, ...rest } = options ?? {};
  const { memory, scope, people: said, dry_run, writing, ...reading } = rest;
  const source = sourceOf(input, language);
  const people: Partial<People> = said ?? { mode: "unsaid" };
  const user = people.mode === "each_their_own" ? {} : { "scope.user_id": scope?.user_id };
  const ids = { "scope.team_id": scope?.team_id, "scope.agent_id": scope?.agent_id, ...user };
  insistOn({ "memory.url": memory?.url, "memory.service_id": memory?.service_id, ...ids }, language);
  const request = JSON.stringify({
    memory,
    scope,
    people,
    options: { dry_run, stitch: !reading.no_stitch, ...writing },
  });

  const core = await loadFullCore(language);
  return Run.start(core, { signal, onProgress, onEvent, language }, async (run) => {
    core.check(request);
    const { overview, name } = await read(run, source, reading);
    const report = await inTurn(signal, () => core.write(run.job, name, request, run.log(journal)));
    return { report: JSON.parse(report), ...overview };
  });
}

/** An id that is `undefined` by mistake must not file someone's words under Memory Core's default. */
function insistOn(values: Record<string, unknown>, language?: string): void {
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === "string" && value.trim()) continue;
    const messages = { en: `An import needs ${name}; give it as text.`, zh: `导入需要 ${name}；请以字符串提供。` };
    throw new MemferryError("usage", messages, language);
  }
}

let lastImport: Promise<unknown> = Promise.resolve();

/** Two imports at once would each find the same messages missing. A browser's lock covers other tabs too. */
function inTurn<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  const locks = globalThis.navigator?.locks;
  if (locks && globalThis.origin !== "null") return locks.request("memferry import", { signal }, work);
  return new Promise((resolve, reject) => {
    const leave = () => reject(signal?.reason);
    signal?.addEventListener("abort", leave);
    const begin = async () => {
      signal?.removeEventListener("abort", leave);
      signal?.throwIfAborted();
      return work();
    };
    lastImport = lastImport.then(begin).then(resolve, reject);
  });
}
