// Turns whatever holds conversations into files of bytes, which is all that the core reads.

import { MemferryError } from "./error.js";

/** The content of one file: any export or log that memferry reads, compressed or not. A zip cannot be a stream. */
export type Content =
  | string
  | ArrayBuffer
  | ArrayBufferView
  | Blob
  | Response
  | ReadableStream<Uint8Array | string | object>
  | AsyncIterable<Uint8Array | string | object>;

/** One file, several files, trace objects, or a page of them as Opik's API returns it. */
export type Input = Content | Iterable<Content> | Iterable<object> | object;

/** @internal */
export interface InputFile {
  name: string;
  size?: number;
  chunks: AsyncIterable<Uint8Array>;
  /** The content, unless it is a stream and so can be read only once. */
  whole?: BlobPart;
}

/** Small enough to stay in the processor's cache, and to keep a page responsive between two. */
const CHUNK_BYTES = 256 * 1024;

const encoder = new TextEncoder();

/** @internal */
export function filesOf(input: Input, language?: string): InputFile[] {
  const single = fileOf(input, "input");
  if (single) return [single];
  if (typeof input !== "object" || input === null || input instanceof Promise) {
    const messages = {
      en: "The input must be text, bytes, a Blob, a stream or trace objects; if it is a promise, await it first.",
      zh: "输入须为文本、字节、Blob、流或 Trace 对象；如果是 Promise，请先 await。",
    };
    throw new MemferryError("usage", messages, language);
  }
  const files: InputFile[] = [];
  const traces: unknown[] = [];
  for (const item of Symbol.iterator in input ? (input as Iterable<unknown>) : [input]) {
    const file = fileOf(item, `input ${files.length + 1}`);
    if (file) files.push(file);
    else traces.push(item);
  }
  if (traces.length > 0) files.push({ name: "input", chunks: chunksOf(linesOf(traces)) });
  // No traces is an empty list, whereas no bytes is a broken file.
  return files.length > 0 ? files : filesOf("[]");
}

function fileOf(content: unknown, name: string): InputFile | undefined {
  if (typeof content === "string") return { name, chunks: chunksOf(slicesOf(content)), whole: content };
  if (typeof content !== "object" || content === null) return undefined;
  if (content instanceof ArrayBuffer || ArrayBuffer.isView(content)) {
    return { name, size: content.byteLength, chunks: chunksOf([content]), whole: content as BufferSource };
  }
  if (content instanceof Blob) {
    const chunks = chunksOfBlob(content);
    return { name: (content as File).name || name, size: content.size, chunks, whole: content };
  }
  if (content instanceof Response) {
    return fileOf(content.body ?? "", /([^/?]*)(\?|$)/.exec(content.url)?.[1] || name);
  }
  if (content instanceof ReadableStream) return { name, chunks: chunksOf(readStream(content)) };
  if (!(Symbol.asyncIterator in content)) return undefined;
  // A Node stream that fails with no listener ends the process. Reading it reports the failure later.
  if ("on" in content && typeof content.on === "function") content.on("error", () => {});
  return { name, chunks: chunksOf(content as AsyncIterable<unknown>) };
}

/** @internal */
export function chunksOfBlob(blob: Blob): AsyncIterable<Uint8Array> {
  return chunksOf(readBlob(blob));
}

async function* chunksOf(pieces: Iterable<unknown> | AsyncIterable<unknown>): AsyncGenerator<Uint8Array> {
  // A piece of text may end between the halves of a surrogate pair.
  let half = "";
  for await (const piece of pieces) {
    let bytes: Uint8Array;
    if (ArrayBuffer.isView(piece)) bytes = new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength);
    else if (piece instanceof ArrayBuffer) bytes = new Uint8Array(piece);
    else {
      const text = half + (typeof piece === "string" ? piece : lineOf(piece));
      half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      bytes = encoder.encode(half ? text.slice(0, -1) : text);
    }
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
  }
}

function* slicesOf(text: string): Generator<string> {
  for (let at = 0; at < text.length; at += CHUNK_BYTES) yield text.slice(at, at + CHUNK_BYTES);
}

function* linesOf(traces: unknown[]): Generator<string> {
  let lines = "";
  for (const trace of traces) {
    lines += lineOf(trace);
    if (lines.length < CHUNK_BYTES) continue;
    yield lines;
    lines = "";
  }
  yield lines;
}

function lineOf(trace: unknown): string {
  return `${JSON.stringify(trace) ?? ""}\n`;
}

/** Browsers hand a blob's stream over in pieces too small to be quick. */
async function* readBlob(blob: Blob): AsyncGenerator<ArrayBuffer> {
  const length = 8 * CHUNK_BYTES;
  for (let at = 0; at < blob.size; at += length) yield blob.slice(at, at + length).arrayBuffer();
}

/** Not every browser can iterate over a stream. */
async function* readStream(stream: ReadableStream<unknown>): AsyncGenerator<unknown> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}
