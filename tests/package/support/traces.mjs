/** A thread as a chat client logs it: every trace resends the whole history. */
export function thread(id, texts, extra = {}) {
  const messages = texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
  return Array.from({ length: texts.length / 2 }, (_, turn) => ({
    id: `${id}-${turn}`,
    project_id: "shop",
    thread_id: id,
    start_time: new Date(Date.UTC(2026, 0, 1, 9, turn)).toISOString(),
    end_time: new Date(Date.UTC(2026, 0, 1, 9, turn, 5)).toISOString(),
    input: { messages: messages.slice(0, 2 * turn + 1) },
    output: { choices: [{ message: messages[2 * turn + 1] }] },
    ...extra,
  }));
}

export const jsonl = (traces) => traces.map((trace) => `${JSON.stringify(trace)}\n`).join("");
export const contents = (messages) => messages.map((message) => message.content);
