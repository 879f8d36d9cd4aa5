// <memferry-preview>: importing this file defines the element.

import type { Conversation, Input, Preview, PreviewOptions, Problems } from "./index.js";
import { MemferryError, languageOf } from "./error.js";
import { Browser } from "./element/browser.js";
import { h } from "./element/dom.js";
import { styleSheet } from "./element/styles.js";
import { wordsIn } from "./element/words.js";

type State =
  | { kind: "loading" }
  | { kind: "failed"; error: Error }
  | { kind: "ready"; conversations: readonly Conversation[]; problems?: Problems };

const PROPERTIES = ["options", "src", "input", "conversations"] as const;

// A page that is rendered on a server imports this where there is no DOM.
const Base = globalThis.HTMLElement ?? (Object as unknown as typeof HTMLElement);

/** Shows the conversations from whichever of `conversations`, `input` and `src` was set last. */
export class MemferryPreview extends Base {
  static observedAttributes = ["src", "lang"];

  #root = this.attachShadow({ mode: "open" });
  #state: State = { kind: "ready", conversations: [] };
  #input: Input | undefined;
  #options: PreviewOptions = {};
  #open: ((signal: AbortSignal) => Input | Promise<Input>) | undefined;
  #reading = new AbortController();

  /** Conversations to show as they are, with no need for the WebAssembly. */
  get conversations(): readonly Conversation[] {
    return this.#state.kind === "ready" ? this.#state.conversations : [];
  }

  set conversations(conversations: readonly Conversation[] | undefined) {
    this.#reading.abort();
    this.#open = undefined;
    this.#show({ kind: "ready", conversations: conversations ?? [] });
  }

  /** Traces to read: anything that `preview` takes. */
  get input(): Input | undefined {
    return this.#input;
  }

  set input(input: Input | undefined) {
    this.#input = input;
    this.#open = input === undefined || input === null ? undefined : () => input;
    void this.#read();
  }

  /** The address of an Opik export to read. */
  get src(): string {
    return this.getAttribute("src") ?? "";
  }

  set src(src: string) {
    this.setAttribute("src", src);
  }

  /** How `input` or `src` is read. */
  get options(): PreviewOptions {
    return this.#options;
  }

  set options(options: PreviewOptions | undefined) {
    // A framework sets an equal object again on every render.
    const isSame = JSON.stringify(options ?? {}) === JSON.stringify(this.#options);
    this.#options = options ?? {};
    if (this.#open && !isSame) void this.#read();
  }

  connectedCallback(): void {
    this.#root.adoptedStyleSheets = [styleSheet()];
    // A property that was set before the element was defined hides its setter.
    for (const name of PROPERTIES.filter((property) => Object.hasOwn(this, property))) {
      const value: unknown = this[name];
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
    this.#show(this.#state);
  }

  attributeChangedCallback(name: string): void {
    if (name === "lang") return this.#show(this.#state);
    const { src } = this;
    this.#open = src ? (signal) => download(src, signal) : undefined;
    void this.#read();
  }

  async #read(): Promise<void> {
    this.#reading.abort();
    this.#reading = new AbortController();
    const [open, { signal }] = [this.#open, this.#reading];
    if (!open) return this.#show({ kind: "ready", conversations: [] });
    this.#show({ kind: "loading" });
    try {
      const { preview } = await import("./index.js");
      signal.throwIfAborted();
      const detail = await preview(await open(signal), { ...this.#options, signal });
      signal.throwIfAborted();
      this.#show({ kind: "ready", conversations: detail.conversations, problems: detail.problems });
      this.#emit("memferry-load", detail);
    } catch (thrown) {
      if (signal.aborted) return;
      const error = thrown instanceof Error ? thrown : new Error(String(thrown));
      this.#show({ kind: "failed", error });
      this.#emit("memferry-error", error);
    }
  }

  #show(state: State): void {
    this.#state = state;
    if (!this.isConnected) return;
    const language = languageOf(this.closest("[lang]")?.getAttribute("lang"));
    const words = wordsIn(language);
    const notice = (role: string, text: string) => h("p", { class: "notice", role }, text);
    if (state.kind === "failed") {
      const { error } = state;
      const text = error instanceof MemferryError ? error.messages[language] : error.message;
      this.#root.replaceChildren(notice("alert", text));
    } else if (state.kind === "loading" || state.conversations.length === 0) {
      this.#root.replaceChildren(notice("status", state.kind === "loading" ? words.loading : words.empty));
    } else {
      const chosen = (conversation: Conversation) => this.#emit("memferry-select", conversation);
      this.#root.replaceChildren(new Browser(state.conversations, words, chosen).element);
    }
    const [count, first] = state.kind === "ready" ? [state.problems?.count, state.problems?.listed[0]] : [];
    if (count && first) {
      this.#root.prepend(h("p", { class: "problems", role: "alert" }, words.unread(count), first.message[language]));
    }
  }

  #emit(type: keyof HTMLElementEventMap, detail: unknown): void {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
  }
}

async function download(src: string, signal: AbortSignal): Promise<Input> {
  const response = await fetch(src, { signal }).catch(() => undefined);
  if (response?.ok) return response;
  // The address stays out of the message, since it may be a signed one.
  const status = response ? ` (HTTP ${response.status})` : "";
  throw new MemferryError(response?.status === 404 ? "not_found" : "unreachable", {
    en: `The traces could not be fetched${status}; check the src address, and that its server allows this page.`,
    zh: `无法获取 Trace${status}；请检查 src 地址，并确认其服务器允许此页面访问。`,
  });
}

if (globalThis.customElements && !customElements.get("memferry-preview")) {
  customElements.define("memferry-preview", MemferryPreview);
}

declare global {
  interface HTMLElementTagNameMap {
    "memferry-preview": MemferryPreview;
  }

  interface HTMLElementEventMap {
    "memferry-load": CustomEvent<Preview>;
    "memferry-error": CustomEvent<Error>;
    "memferry-select": CustomEvent<Conversation>;
  }
}
