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

/** @internal The core throws its errors as JSON text. */
export function translated(thrown: unknown, language?: Language): unknown {
  if (typeof thrown !== "string") return thrown;
  const { code, message } = JSON.parse(thrown) as CoreError;
  return new MemferryError(code, { en: withOptions(message.en), zh: withOptions(message.zh) }, language);
}

/** The core gives its next steps as the command line's flags. */
const OPTION_FOR_FLAG: Record<string, string> = {
  "--user-from FIELD": 'people: { mode: "each_their_own" }',
  "--one-user": 'people: { mode: "one_user" }',
  "--timeout-ms": "patience.timeout_ms",
  "--max-wait-ms": "patience.max_wait_ms",
  "--max-session-messages": "writing.max_session_messages",
  "--large-session-strategy": "writing.large_session",
  "--new-sessions": "writing.new_sessions",
};

function withOptions(sentence: string): string {
  return sentence.replace(/--[a-z-]+( FIELD)?/g, (flag) => OPTION_FOR_FLAG[flag] ?? flag);
}

/** The language for a tag such as `zh-CN`; with none, for the page's or else the browser's. */
export function languageOf(tag?: string | null): Language {
  return /^zh\b/i.test(tag || globalThis.document?.documentElement.lang || globalThis.navigator?.language || "")
    ? "zh"
    : "en";
}
