// Runs one call of the core, and carries events, aborts and failures across the boundary.

import { MemferryError, translated } from "./error.js";
import type { CallState } from "./generated/preview.js";
import type { ImportEvent, Language, Progress } from "./generated/types.js";
import { chunksOfBlob, type InputFile } from "./input.js";
import { takeTurn } from "./lock.js";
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

/** Where the checkpoint is kept: lines of text that are only ever added to. */
export interface Journal {
  read(): readonly string[] | Promise<readonly string[]>;
  append(lines: string[]): unknown;
}

/** How long reading may hold the thread before timers, input and aborts get a turn. */
const TURN_MS = 30;

/** @internal */
export class Call {
  readonly state: CallState;
  #cleanUps: (() => unknown)[] = [];
  #failure: { thrown: unknown } | undefined;
  #control: Control;
  #turnStart = performance.now();

  /** Rejects with the first thing that went wrong, since later failures only follow from it. */
  static async make<T>(core: Core, control: Control, work: (call: Call) => Promise<T>): Promise<T> {
    const { signal, language } = control;
    signal?.throwIfAborted();
    const call = new Call(core, control);
    const abort = () => call.#fail(signal?.reason);
    signal?.addEventListener("abort", abort);
    try {
      const result = await work(call);
      if (!call.#failure) return result;
    } catch (thrown) {
      call.#fail(translated(thrown, language));
    } finally {
      signal?.removeEventListener("abort", abort);
      call.#close();
    }
    throw call.#failure?.thrown;
  }

  private constructor(core: Core, control: Control) {
    const { onProgress, onEvent } = control;
    const listener = (event: ImportEvent) => {
      if (this.#failure) return;
      try {
        onEvent?.(event);
        if (event.type === "progress") onProgress?.({ stage: event.stage, done: event.done, total: event.total });
      } catch (thrown) {
        this.#fail(thrown);
      }
    };
    this.#control = control;
    this.state = new core.CallState(onProgress || onEvent ? listener : undefined);
  }

  /** Files as the core's port wants them. Those that may hold memories are read several times, so as blobs. */
  files(files: InputFile[], mayHoldMemories = false) {
    return files.map(({ name, size, chunks, whole }) => {
      if (mayHoldMemories && whole !== undefined) return { name, blob: new Blob([whole]) };
      let blob: Blob | undefined;
      const from = (offset: number) =>
        whole === undefined ? undefined : this.#reading(name, chunksOfBlob((blob ??= new Blob([whole])).slice(offset)));
      return { name, size, from, ...this.#reading(name, chunks) };
    });
  }

  #reading(name: string, chunks: AsyncIterable<Uint8Array>) {
    const reader = chunks[Symbol.asyncIterator]();
    this.#cleanUps.push(() => reader.return?.().catch(() => {}));
    return { next: () => this.#guard(() => this.#nextChunk(name, reader)) };
  }

  /** A journal as the core's port wants it. */
  log(journal: Journal | undefined) {
    return {
      read: () => this.#guard(async () => ((await journal?.read()) ?? []).join("\n")),
      append: (lines: string) => this.#guard(async () => lines && journal?.append(lines.split("\n"))),
      lock: () => this.#guard(async () => this.#cleanUps.push(await takeTurn(this.#control.signal))),
    };
  }

  /** A callback whose failure becomes the call's. */
  guarded<T>(callback: (value: T) => unknown): (value: T) => Promise<unknown> {
    return (value) => this.#guard(async () => callback(value));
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

  async #nextChunk(name: string, reader: AsyncIterator<Uint8Array>): Promise<Uint8Array | undefined> {
    await this.breathe();
    try {
      return (await reader.next()).value;
    } catch (cause) {
      const messages = {
        en: `Reading ${name} failed part of the way; see this error's cause, and give it again.`,
        zh: `读取 ${name} 时中途出错；请查看此错误的 cause，然后重新传入。`,
      };
      throw new MemferryError("bad_input", messages, this.#control.language, { cause });
    }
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
    this.state.cancel();
  }

  #close(): void {
    // A stream that fails after the end has nothing left to cancel.
    this.#failure ??= { thrown: undefined };
    for (const cleanUp of this.#cleanUps) cleanUp();
    this.state.free();
  }
}

/** @internal A field that is `undefined` was not given, but Rust would take it for a `null`. */
export function defined(value: unknown): unknown {
  // It would arrive as `null` too, and a date that failed to parse would then be no limit at all.
  if (Number.isNaN(value)) return "NaN";
  if (Array.isArray(value)) return value.map(defined);
  if (typeof value !== "object" || value === null || Symbol.iterator in value) return value;
  const given = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(given.map(([name, field]) => [name, defined(field)]));
}
