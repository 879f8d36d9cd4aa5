// Runs one call of the core, and carries events, aborts and failures across the boundary.

import { MemferryError, translated } from "./error.js";
import type { Job } from "./generated/preview.js";
import type { ImportEvent, Language, Progress } from "./generated/types.js";
import type { InputFile } from "./input.js";
import type { Core } from "./wasm.js";

export interface Control {
  /** Aborting rejects the call with the signal's reason. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Hears everything: progress, warnings and, in an import, each batch and the pipeline's state. */
  onEvent?: (event: ImportEvent) => void;
  /** Of error messages. By default the page's, or else the browser's. */
  language?: Language;
}

/** Where an import keeps its checkpoint: lines of text that are only ever added to. */
export interface Journal {
  read(): readonly string[] | Promise<readonly string[]>;
  append(lines: string[]): unknown;
}

/** How long reading may hold the thread before timers, input and aborts get a turn. */
const TURN_MS = 30;

/** @internal */
export class Run {
  readonly job: Job;
  #readers: AsyncIterator<Uint8Array>[] = [];
  #failure: { thrown: unknown } | undefined;
  #language: Language | undefined;
  #turnStart = performance.now();

  /** Rejects with the first thing that went wrong, since later failures only follow from it. */
  static async start<T>(core: Core, control: Control, work: (run: Run) => Promise<T>): Promise<T> {
    const { signal, language } = control;
    signal?.throwIfAborted();
    const run = new Run(core, control);
    const abort = () => run.#fail(signal?.reason);
    signal?.addEventListener("abort", abort);
    try {
      const result = await work(run);
      if (!run.#failure) return result;
    } catch (thrown) {
      run.#fail(translated(thrown, language));
    } finally {
      signal?.removeEventListener("abort", abort);
      run.#close();
    }
    throw run.#failure?.thrown;
  }

  private constructor(core: Core, { onProgress, onEvent, language }: Control) {
    this.#language = language;
    this.job = new core.Job((json: string) => {
      if (this.#failure || !(onProgress || onEvent)) return;
      try {
        const event = JSON.parse(json) as ImportEvent;
        onEvent?.(event);
        if (event.type === "progress") onProgress?.({ stage: event.stage, done: event.done, total: event.total });
      } catch (thrown) {
        this.#fail(thrown);
      }
    });
  }

  /** A file as the core's input port wants it. */
  chunks({ name, size, chunks }: InputFile) {
    const reader = chunks[Symbol.asyncIterator]();
    this.#readers.push(reader);
    const unreadable = (cause: unknown) => {
      const messages = {
        en: `Reading ${name} failed part of the way; see this error's cause, and give it again.`,
        zh: `读取 ${name} 时中途出错；请查看此错误的 cause，然后重新传入。`,
      };
      throw new MemferryError("bad_input", messages, this.#language, { cause });
    };
    const next = async () => {
      await this.breathe();
      return (await reader.next().catch(unreadable)).value;
    };
    return { name, size, next: () => this.#guard(next) };
  }

  /** A journal as the core's port wants it. */
  log(journal: Journal | undefined) {
    return {
      read: () => this.#guard(async () => ((await journal?.read()) ?? []).join("\n")),
      append: (lines: string) => this.#guard(async () => lines && journal?.append(lines.split("\n"))),
    };
  }

  /** Lets the event loop run if it has waited long. A timer would do, but a hidden tab holds timers back. */
  async breathe(): Promise<void> {
    if (performance.now() - this.#turnStart < TURN_MS) return;
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
    port1.close();
    this.#turnStart = performance.now();
  }

  async #guard<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (thrown) {
      this.#fail(thrown);
      throw thrown;
    }
  }

  #fail(thrown: unknown): void {
    if (this.#failure) return;
    this.#failure = { thrown };
    this.job.cancel();
  }

  #close(): void {
    // A stream that fails after the end has no job left to cancel.
    this.#failure ??= { thrown: undefined };
    for (const reader of this.#readers) reader.return?.().catch(() => {});
    this.job.free();
  }
}
