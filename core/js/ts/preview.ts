import { Call, type Control, defined } from "./call.js";
import type {
  Conversation,
  Filter,
  LangfuseSettings,
  Mapping,
  OpikQuery,
  OpikSettings,
  Overview,
  Patience,
  ReadingOptions,
} from "./generated/types.js";
import { type Input, type InputFile, filesOf } from "./input.js";
import { loadCore, loadFullCore } from "./wasm.js";

/** How traces are read. The defaults leave out all that nobody said, and mask credentials. */
export interface Rules extends Partial<Omit<ReadingOptions, "mapping">> {
  mapping?: Partial<Mapping>;
}

export interface PreviewOptions extends Rules, Control {
  filter?: Partial<Filter>;
}

export interface Preview extends Overview {
  /** Oldest first. */
  conversations: Conversation[];
}

export interface OpikOptions extends Partial<Omit<OpikSettings, "patience"> & OpikQuery> {
  url: string;
  patience?: Partial<Patience>;
}

export interface LangfuseOptions extends Partial<Omit<LangfuseSettings, "patience">> {
  url: string;
  /** Rows a request. By default, the most that Langfuse gives. */
  page_size?: number | null;
  patience?: Partial<Patience>;
}

/** The field is private so that logging it does not show the key. */
class ServiceSource {
  #request: object;

  constructor(request: object) {
    this.#request = request;
  }

  request() {
    return this.#request;
  }
}

/** An input that reads projects from a running Opik. */
export function fromOpik(options: OpikOptions): Input {
  const { url, workspace, api_key, auth_scheme, patience, ...query } = { ...options };
  return new ServiceSource({ opik: { settings: { url, workspace, api_key, auth_scheme, patience }, query } });
}

/** An input that reads the project of a pair of keys from a running Langfuse. */
export function fromLangfuse(options: LangfuseOptions): Input {
  const { page_size, ...settings } = { ...options };
  return new ServiceSource({ langfuse: { settings, page_size } });
}

/** Finds the conversations in some traces, exactly as an import would write them. */
export async function preview(input: Input, options?: PreviewOptions): Promise<Preview> {
  const { signal, onProgress, onEvent, language, filter = {}, ...rules } = options ?? {};
  const { files, service } = sourceOf(input, language);
  const core = await (service ? loadFullCore : loadCore)(language);
  return Call.make(core, { signal, onProgress, onEvent, language }, async (call) => {
    const reading = [defined(rules), defined(filter)] as const;
    const overview: Overview = service
      ? await (await loadFullCore()).preview_service(call.state, defined(service), ...reading)
      : await call.state.preview_files(call.files(files), ...reading);
    const conversations: Conversation[] = [];
    for (let next = call.state.next_conversations(); next.length > 0; next = call.state.next_conversations()) {
      conversations.push(...next);
      await call.breathe();
    }
    return { conversations, ...overview };
  });
}

/** @internal Called before anything is awaited, since a file list can be cleared and a stream fail meanwhile. */
export function sourceOf(input: Input, language?: string): { files: InputFile[]; service?: object } {
  return input instanceof ServiceSource ? { files: [], service: input.request() } : { files: filesOf(input, language) };
}
