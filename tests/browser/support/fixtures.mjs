const PROJECT = "01900000-0000-7000-8000-000000000000";
const START = Date.parse("2026-03-01T09:00:00Z");

/** A file for the page's picker, with one JSON value a line. */
export function jsonl(name, lines) {
  const text = lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n");
  return { name, mimeType: "application/jsonl", buffer: Buffer.from(`${text}\n`) };
}

/** The `index`th trace of a project, a minute after the one before. */
export function trace(index, fields) {
  const at = (offset) => new Date(START + index * 60_000 + offset).toISOString();
  const id = `01900000-0000-7000-8000-${String(index + 1).padStart(12, "0")}`;
  return { id, project_id: PROJECT, project_name: "tests", start_time: at(0), end_time: at(1000), ...fields };
}

/** A chat completion with one question and its answer. */
export function turn(index, { thread, question, answer, user }) {
  return trace(index, {
    thread_id: thread,
    input: { messages: [{ role: "user", content: question }] },
    output: { choices: [{ message: { role: "assistant", content: answer } }] },
    metadata: user ? { user_id: user } : {},
  });
}

/** `count` threads of one turn each. `user` names the speaker of each. */
export function threads(count, user = () => undefined) {
  const thread = (_, n) => turn(n, { thread: `thread-${n}`, question: `Question ${n}?`, answer: `Answer ${n}.`, user: user(n) });
  return Array.from({ length: count }, thread);
}

export const MEMORIES = [
  { strategy_type: "user_preference", content: "Prefers window seats on trains.", actor_id: "ana" },
  { strategy_type: "semantic", content: "公司的发布窗口是每周四下午。", actor_id: "bo" },
  { strategy_type: "episodic", content: "Visited Kyoto in November.", actor_id: "ana", extraction_meta: { turn: 3 } },
];
