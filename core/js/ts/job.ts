import { translated } from "./error.js";
import type {
  Filter,
  Language,
  MemorySettings,
  OpikQuery,
  People,
  ReadingOptions,
  Scope,
  WritingOptions,
} from "./generated/types.js";
import type { ImportOptions } from "./import.js";
import type { Input } from "./input.js";
import { type PreviewOptions, fromLangfuse, fromOpik } from "./preview.js";
import { loadFullCore } from "./wasm.js";

/** What a saved job cannot hold. */
export interface ReadJobOptions {
  /** The key, and an address or service id that the job leaves out. */
  memory?: Partial<ImportOptions["memory"]>;
  opik_key?: string;
  langfuse_keys?: { public_key: string; secret_key: string };
  /** The text of the CSV that the job's `id_map` names. */
  id_map?: string;
  /** Of the job's file, for error messages. */
  name?: string;
  language?: Language;
}

export interface SavedJob {
  /** Opik or Langfuse, if the job reads that. */
  source?: Input;
  /** Otherwise the files that it names, for the caller to open. A relative one starts from the job's folder. */
  paths: string[];
  /** For `preview`. */
  preview: PreviewOptions;
  /** For `importTraces`, `importMemories` and `verify`. Add a `journal`. */
  options: ImportOptions;
}

/** The parts of the core's `JobSpec` that a saved job fills in. */
interface Spec {
  source: {
    files?: { paths: string[]; projects: string[] };
    opik?: { url: string; workspace: string | null; auth_scheme: string | null; query: OpikQuery };
    langfuse?: { url: string; page_size: number | null };
  };
  target: { store: { address: string; service_id: string } } | null;
  scope: Scope;
  reading: ReadingOptions;
  filter: Filter;
  memories: MemorySettings;
  people: People;
  merge_people: boolean;
  profile: ImportOptions["profile"];
  writing: WritingOptions;
}

/** Reads the text of a `memferry.toml` as the arguments of the other calls. */
export async function readJob(toml: string, given: ReadJobOptions = {}): Promise<SavedJob> {
  const core = await loadFullCore(given.language);
  const spec: Spec = await core.read_job(toml, given.name, given.id_map).catch((thrown: unknown) => {
    throw translated(thrown, given.language);
  });
  const { source, target, reading, scope, memories, people, merge_people, profile, writing } = spec;
  const projects = source.files?.projects ?? [];
  const preview = {
    ...reading,
    project_id: projects.length === 1 ? projects[0] : reading.project_id,
    filter: { ...spec.filter, projects },
  };
  const memory = {
    ...given.memory,
    url: target?.store.address || (given.memory?.url ?? ""),
    service_id: target?.store.service_id || (given.memory?.service_id ?? ""),
  };
  const options = { ...preview, memory, scope, memories, people, merge_people, profile, writing } as ImportOptions;
  if (source.langfuse) {
    const langfuse = fromLangfuse({ ...given.langfuse_keys, ...source.langfuse, patience: writing.patience });
    return { source: langfuse, paths: [], preview, options };
  }
  if (!source.opik) return { paths: source.files?.paths ?? [], preview, options };
  const { query, ...address } = source.opik;
  const opik = fromOpik({ ...address, ...query, api_key: given.opik_key, patience: writing.patience });
  return { source: opik, paths: [], preview, options };
}
