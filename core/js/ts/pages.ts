// Builds conversations from the numbers and long strings that `src/pages.rs` writes, in the same order.

import type { Doubt, Role } from "./generated/types.js";

/** A conversation exactly as an import writes it. */
export type Conversation = {
  /** Opik's `thread_id`, if the traces have one. */
  thread: string | null;
  session_id: string;
  project_id: string;
  /** Oldest first. */
  trace_ids: string[];
  /** The end users who speak in it: none if the traces do not say, several in a group chat. */
  people: string[];
  /** It took place in a group, so it is no one person's even if only one has spoken. */
  group_chat: boolean;
  tags: string[];
  /** Why it needs a look, if it does. */
  doubts: Doubt[];
  messages: Message[];
};

export type Message = {
  role: Role;
  /** Cleaned, masked and split: at most 8,192 UTF-16 units. */
  content: string;
  /** UTC milliseconds, strictly increasing within a conversation. */
  timestamp: number;
  /** The trace that first held it, as an index into `trace_ids`. */
  trace: number;
};

/** @internal */
export class Page {
  #numbers: Float64Array;
  #at = 0;
  #texts: string[];
  #used = [0, 0, 0];

  constructor([numbers, ...texts]: unknown[]) {
    this.#numbers = numbers as Float64Array;
    this.#texts = texts as string[];
  }

  addTo(conversations: Conversation[]): void {
    while (this.#at < this.#numbers.length) conversations.push(this.#conversation());
  }

  #conversation(): Conversation {
    return {
      thread: this.#count() ? this.#text() : null,
      session_id: this.#text(),
      project_id: this.#text(),
      trace_ids: this.#list(),
      people: this.#list(),
      group_chat: this.#count() > 0,
      tags: this.#list(),
      doubts: this.#list() as Doubt[],
      messages: this.#messages(),
    };
  }

  #messages(): Message[] {
    const messages: Message[] = [];
    for (let left = this.#count(); left > 0; left--) {
      const role = this.#count() ? "user" : "assistant";
      messages.push({ role, content: this.#text(), timestamp: this.#numbers[this.#at++]!, trace: this.#count() });
    }
    // A copy has none of the spare room that pushing leaves.
    return messages.slice();
  }

  #list(): string[] {
    const texts: string[] = [];
    for (let left = this.#count(); left > 0; left--) texts.push(this.#text());
    return texts.length > 0 ? texts.slice() : texts;
  }

  #text(): string {
    const code = this.#count();
    const kind = code & 3;
    return this.#texts[kind]!.slice(this.#used[kind], (this.#used[kind]! += code >> 2));
  }

  #count(): number {
    return this.#numbers[this.#at++]! | 0;
  }
}
