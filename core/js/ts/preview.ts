import type {
  Filter,
  Mapping,
  OpikQuery,
  OpikSettings,
  Overview,
  Patience,
  ReadingOptions,
} from "./generated/types.js";
import { type Input, type InputFile, filesOf } from "./input.js";
import { type Control, Run } from "./job.js";
import { type Conversation, Page } from "./pages.js";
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
    return [{ url, workspace, api_key, auth_scheme, patience }, query];
  }
}

/** An input that reads projects from a running Opik. */
export function fromOpik(options: OpikOptions): Input {
  return new OpikSource({ ...options });
}

/** Finds the conversations in some traces, exactly as an import would write them. */
export async function preview(input: Input, options?: PreviewOptions): Promise<Preview> {
  const { signal, onProgress, onEvent, language, ...reading } = options ?? {};
  const source = sourceOf(input, language);
  const core = await (source instanceof OpikSource ? loadFullCore : loadCore)(language);
  return Run.start(core, { signal, onProgress, onEvent, language }, async (run) => {
    const { overview } = await read(run, source, reading);
    const conversations: Conversation[] = [];
    for (let page = run.job.next_page(); page; page = run.job.next_page()) {
      new Page(page).addTo(conversations);
      await run.breathe();
    }
    return { conversations, ...overview };
  });
}

type Source = OpikSource | InputFile[];

/** @internal Called before anything is awaited, since a file list can be cleared and a stream fail meanwhile. */
export function sourceOf(input: Input, language?: string): Source {
  return input instanceof OpikSource ? input : filesOf(input, language);
}

/** @internal */
export async function read(run: Run, source: Source, { filter = {}, ...options }: PreviewOptions) {
  const request = [JSON.stringify(options), JSON.stringify(filter)] as const;
  if (source instanceof OpikSource) {
    const json = await (await loadFullCore()).read_opik(run.job, JSON.stringify(source.request()), ...request);
    return { overview: JSON.parse(json) as Overview, name: "Opik" };
  }
  const files = source.map((file) => run.chunks(file));
  return { overview: JSON.parse(await run.job.read(files, ...request)) as Overview, name: files[0]?.name ?? "" };
}
