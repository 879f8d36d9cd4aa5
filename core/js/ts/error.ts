import type { CoreError, ErrorCode, Language, Text } from "./generated/types.js";

/** What every call rejects with, unless its signal aborted it or one of your own callbacks threw. */
export class MemferryError extends Error {
  override readonly name = "MemferryError";
  readonly code: ErrorCode;
  /** The message in both languages. */
  readonly messages: Text;

  constructor(code: ErrorCode, messages: Text, language?: string, options?: ErrorOptions) {
    super(messages[languageOf(language)], options);
    this.code = code;
    this.messages = messages;
  }
}

/** @internal The core throws its errors as plain objects. */
export function translated(thrown: unknown, language?: Language): unknown {
  const { code, message } = Object(thrown) as Partial<CoreError>;
  return code && message?.en ? new MemferryError(code, message, language) : thrown;
}

/** The language for a tag such as `zh-CN`; with none, for the page's or else the browser's. */
export function languageOf(tag?: string | null): Language {
  return /^zh\b/i.test(tag || globalThis.document?.documentElement.lang || globalThis.navigator?.language || "")
    ? "zh"
    : "en";
}
