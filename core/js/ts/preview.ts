import { Call, type Control, defined } from "./call.js";
import type {
  Conversation,
  Filter,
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

/** The fields are private so that logging it does not show the key. */
class OpikSource {
  #options: OpikOptions;

  constructor(options: OpikOptions) {
    this.#options = options;
  }

  request() {
    const { url, workspace, api_key, auth_scheme, patience, ...query } = this.#options;
    return { settings: { url, workspace, api_key, auth_scheme, patience }, query };
  }
}

/** An input that reads projects from a running Opik. */
export function fromOpik(options: OpikOptions): Input {
  return new OpikSource({ ...options });
}

/** Finds the conversations in some traces, exactly as an import would write them. */
export async function preview(input: Input, options?: PreviewOptions): Promise<Preview> {
  const { signal, onProgress, onEvent, language, filter = {}, ...rules } = options ?? {};
  const { files, opik } = sourceOf(input, language);
  const core = await (opik ? loadFullCore : loadCore)(language);
  return Call.make(core, { signal, onProgress, onEvent, language }, async (call) => {
    const reading = [defined(rules), defined(filter)] as const;
    const overview: Overview = opik
      ? await (await loadFullCore()).preview_opik(call.state, defined(opik), ...reading)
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
export function sourceOf(input: Input, language?: string): { files: InputFile[]; opik?: object } {
  return input instanceof OpikSource ? { files: [], opik: input.request() } : { files: filesOf(input, language) };
}
