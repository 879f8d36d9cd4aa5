// A searchable list of conversations beside the transcript of the chosen one.

import type { Conversation, Message } from "../generated/types.js";
import { growingList, h } from "./dom.js";
import type { Words } from "./words.js";

const TITLE_CHARACTERS = 160;

export class Browser {
  readonly element: HTMLElement;
  #count = h("p", { class: "quiet", role: "status" });
  #list = h("div", { class: "list", part: "list", role: "group" });
  #transcript = h("div", { class: "transcript", part: "transcript", role: "group", tabindex: "0" });
  #chosen: Conversation | undefined;
  #words: Words;
  #onChoose: (conversation: Conversation) => void;

  constructor(all: readonly Conversation[], words: Words, onChoose: (conversation: Conversation) => void) {
    this.#words = words;
    this.#onChoose = onChoose;
    const search = h("input", { type: "search", placeholder: words.search, "aria-label": words.search });
    search.addEventListener("input", () => this.#showList(matching(all, search.value)));
    this.#list.setAttribute("aria-label", words.list);
    this.#list.addEventListener("keydown", (event) => this.#move(event));
    this.#transcript.setAttribute("aria-label", words.transcript);
    const side = h("div", { class: "side" }, h("div", { class: "bar" }, search, this.#count), this.#list);
    this.element = h("div", { class: "browser" }, side, this.#transcript);
    this.#showList(all);
  }

  #showList(conversations: readonly Conversation[]): void {
    const words = this.#words;
    const messages = conversations.reduce((sum, conversation) => sum + conversation.messages.length, 0);
    this.#count.textContent = `${words.conversations(conversations.length)} · ${words.messages(messages)}`;
    this.#showTranscript(conversations[0]);
    this.#list.replaceChildren(...growingList(conversations, words, (conversation) => this.#row(conversation)));
    this.#list.scrollTop = 0;
  }

  #row(conversation: Conversation): HTMLLIElement {
    const { messages, people } = conversation;
    const opening = messages.find((message) => message.role === "user") ?? messages[0];
    const title = opening?.content.slice(0, TITLE_CHARACTERS) ?? conversation.session_id;
    const date = opening ? [this.#words.date(opening.timestamp)] : [];
    const button = h(
      "button",
      { type: "button", class: "row" },
      h("span", { class: "title", dir: "auto" }, title),
      h("span", { class: "quiet" }, [...date, this.#words.messages(messages.length), ...people].join(" · ")),
    );
    mark(button, conversation === this.#chosen);
    button.addEventListener("click", () => {
      for (const other of this.#list.querySelectorAll<HTMLElement>("[aria-current=true]")) mark(other, false);
      mark(button, true);
      this.#showTranscript(conversation);
      this.#onChoose(conversation);
    });
    return h("li", {}, button);
  }

  /** The list is one tab stop, and the arrow keys move within it. */
  #move(event: KeyboardEvent): void {
    const rows = [...this.#list.querySelectorAll<HTMLElement>(".row")];
    const at = rows.indexOf(event.target as HTMLElement);
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 }[event.key];
    if (at < 0 || to === undefined) return;
    event.preventDefault();
    rows[to]?.focus();
    rows[to]?.click();
  }

  #showTranscript(conversation: Conversation | undefined): void {
    this.#chosen = conversation;
    if (!conversation) return this.#transcript.replaceChildren(h("p", { class: "notice" }, this.#words.noMatch));
    this.#transcript.replaceChildren(
      h("p", { class: "session quiet" }, conversation.session_id),
      ...growingList(conversation.messages, this.#words, (message) => this.#message(message)),
    );
    this.#transcript.scrollTop = 0;
  }

  #message({ role, content, timestamp }: Message): HTMLLIElement {
    return h(
      "li",
      { class: role, tabindex: "-1" },
      h("p", { class: "quiet" }, h("b", {}, this.#words[role]), " ", this.#words.time(timestamp)),
      h("p", { class: "text", part: `message ${role}`, dir: "auto" }, content),
    );
  }
}

function mark(row: HTMLElement, isChosen: boolean): void {
  row.setAttribute("aria-current", String(isChosen));
  row.tabIndex = isChosen ? 0 : -1;
}

function matching(all: readonly Conversation[], query: string): readonly Conversation[] {
  const wanted = query.trim().toLowerCase();
  const holds = (text: string) => text.toLowerCase().includes(wanted);
  return all.filter(
    ({ session_id, thread, people, messages }) =>
      [session_id, thread ?? "", ...people].some(holds) || messages.some((message) => holds(message.content)),
  );
}
