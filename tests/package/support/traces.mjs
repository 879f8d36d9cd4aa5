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

/** With ids as Opik makes them. They grow from `first`. */
export function inOpik(traces, first = 0) {
  const project_id = "01900000-0000-7000-8000-000000000000";
  const idOf = (index) => `019b78ca-${String(first + index).padStart(4, "0")}-7000-8000-000000000000`;
  return traces.map((trace, index) => ({ ...trace, project_id, id: idOf(index) }));
}
