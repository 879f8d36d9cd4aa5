// Generated from the Rust types by `cargo xtask package`.

export type CoreError = { code: ErrorCode, message: Text, };

export type ErrorCode = "usage" | "bad_input" | "too_large" | "auth" | "not_found" | "wrong_address" | "unreachable" | "blocked" | "timeout" | "rate_limited" | "service" | "storage" | "busy" | "mixed_people" | "mismatch" | "cancelled";

/**
 * How long to keep trying.
 */
export type Patience = { timeout_ms: number, retries: number, 
/**
 * The longest wait for a rate limit to reset, or for the pipeline to go idle.
 */
max_wait_ms: number, };

/**
 * It has no `Display` and no `Serialize`, so a log line or checkpoint that would hold one does not compile.
 */
export type Secret = string;

export type Language = "en" | "zh";

/**
 * A sentence in English and Simplified Chinese. Build one with [`text!`](crate::text!), which does not
 * compile without both.
 */
export type Text = { en: string, zh: string, };

/**
 * How far a project has been read.
 */
export type Watermark = { project_id: string, 
/**
 * Every trace that last changed before this has been read.
 */
changed_before: number, 
/**
 * How many traces had been created by then. More means that some have been added with old dates.
 */
created_before: number, 
/**
 * The newest of the traces that had not ended.
 */
unfinished: Array<string>, 
/**
 * Other options, or another version, may find conversations where these found none.
 */
fingerprint: string, };

export type OpikQuery = { 
/**
 * Names or UUIDs. With none, the project in the link, or else all.
 */
projects: Array<string>, 
/**
 * Reads whole projects although the link has a trace or thread open.
 */
whole_projects: boolean, 
/**
 * Only the oldest so many, over all the projects. 0 is no limit.
 */
max_traces: number, 
/**
 * Traces a request, 2,000 at most and by default.
 */
page_size: number | null, 
/**
 * From an earlier load. Only conversations that have changed since are given, each of them whole.
 */
since: Array<Watermark>, };

export type OpikSettings = { 
/**
 * Any link to a page or to the API.
 */
url: string, 
/**
 * Overrides the link's.
 */
workspace: string | null, api_key: Secret, 
/**
 * Opik takes none; a proxy in front of it may want `Bearer`.
 */
auth_scheme: string | null, patience: Patience, };

export type Connection = { url: string, service_id: string, 
/**
 * Empty where a relay adds it, or for a dry run.
 */
key: Secret, };

export type Layer = { queued: number, running: number, idle: boolean, };

export type Pipeline = { l1: Layer, l2: Layer, l3: Layer, };

/**
 * Whose memory it is.
 */
export type Scope = { team_id: string, agent_id: string, user_id: string, task_id: string | null, };

export type ImportEvent = { "type": "progress" } & Progress | { "type": "batch" } & BatchReport | { "type": "held_back" } & HeldBack | { "type": "pipeline" } & Pipeline | { "type": "warning", message: Text, };

export type Progress = { stage: Stage, done: number, total: number | null, };

export type Stage = "reading" | "comparing" | "writing" | "extracting" | "verifying" | "removing";

/**
 * From the traces' ids of end users to the store's.
 */
export type IdMap = { [key in string]: string };

/**
 * What to do with a conversation of more than [`Options::max_session_messages`].
 */
export type LargeSession = "continue" | "tail" | "error";

export type WritingOptions = { 
/**
 * Plans everything and writes nothing, to the store or to the checkpoint.
 */
dry_run: boolean, 
/**
 * Keeps a dry run from asking the store at all, as when there is no key for it.
 */
offline: boolean, 
/**
 * Lets a dry run that cannot ask the store go by the checkpoint. A real run always asks.
 */
resume: boolean, 
/**
 * Writes under suffixed session ids, for when the checkpoint that knew of an undo or another scope is gone.
 */
new_sessions: boolean, 
/**
 * Lets a conversation with no thread id carry on a stored session that its history continues.
 */
stitch: boolean, 
/**
 * The most writes between two waits for the pipeline. 0 never waits.
 */
wait_every: number, final_wait: boolean, 
/**
 * The longest gap between two polls.
 */
poll_ms: number, 
/**
 * 0 is no limit.
 */
max_session_messages: number, large_session: LargeSession, patience: Patience, };

/**
 * A conversation that is not written.
 */
export type HeldBack = { project_id: string, session_id: string, trace_ids: Array<string>, people: Array<string>, messages: number, reason: HoldReason, };

export type HoldReason = "no_user" | "several_people" | "not_in_map" | "captured_live";

export type People = { "mode": "unsaid" } | { "mode": "one_user" } | { "mode": "each_their_own", ids: IdMap | null, };

/**
 * A batch that was written or, in a dry run, would be.
 */
export type BatchReport = { dry_run: boolean, project_id: string, 
/**
 * The trace of its first message.
 */
trace_id: string | null, session_id: string, user_id: string, 
/**
 * Counted from 1, within its conversation.
 */
number: number, of: number, messages: number, };

export type Report = { task_id: string, dry_run: boolean, 
/**
 * What was missing at the start, which is all that a dry run has to tell.
 */
planned_messages: number, planned_writes: number, 
/**
 * An estimate.
 */
model_calls: number, already_there: number, imported_traces: number, writes: number, imported_messages: number, 
/**
 * Messages that reading back found missing, and that were sent again.
 */
repaired: number, 
/**
 * Our own rows that a late write had doubled, and that were removed.
 */
doubles_removed: number, 
/**
 * Messages left out by [`LargeSession::Tail`](super::LargeSession::Tail).
 */
dropped_messages: number, 
/**
 * Sessions whose last messages the pipeline reads only when its ten-minute timer fires.
 */
sessions_on_timer: number, 
/**
 * Sessions whose extraction was started with temporary rows, since their own messages were not sure to start it.
 */
sessions_nudged: number, held_back: Array<HeldBack>, unextracted: Array<Unextracted>, };

/**
 * Messages that are stored, but that the pipeline will not distil.
 */
export type Unextracted = { session_id: string, messages: number, cause: UnextractedCause, };

export type UnextractedCause = "ignored_session" | "command";

/**
 * All that is known of the input beside its conversations.
 */
export type Overview = { summary: Summary, 
/**
 * The traces that gave no message.
 */
skipped: Array<Skipped>, 
/**
 * What could not be read. The rest was.
 */
problems: Problems, 
/**
 * What a lossy export lacks, and which files were passed over.
 */
warnings: Array<Text>, };

export type Skipped = { trace_id: string, reason: Reason, };

/**
 * One thing that was said, of any length.
 */
export type Said = { role: Role, content: string, };

/**
 * A conversation must pass every field that is set, and any one value of a list.
 */
export type Filter = { 
/**
 * Words that must all occur, in any letter case, in its messages or ids.
 */
search: string, 
/**
 * Ids or names.
 */
projects: Array<string>, 
/**
 * End users. The empty string stands for conversations that name none.
 */
people: Array<string>, tags: Array<string>, 
/**
 * Some message must lie between `from` and `until`, both inclusive.
 */
from: number | null, until: number | null, needs_a_look: boolean, };

export type Doubt = "guessed" | "no-question" | "no-reply" | "cut-off" | "secret" | "several-people" | "unsure-of-person";

export type Period = { start: number, conversations: number, };

export type Person = { id: string, conversations: number, messages: number, };

export type Summary = { 
/**
 * Skipped ones included.
 */
traces: number, skipped_traces: number, conversations: number, messages: number, repeats_removed: number, 
/**
 * Whole traces, by reason.
 */
skipped: Tally, 
/**
 * Pieces of traces, by reason; repeats included.
 */
removed: Tally, 
/**
 * Most messages first.
 */
people: Array<Person>, 
/**
 * Conversations that name no end user.
 */
without_person: number, 
/**
 * Conversations in which several people speak.
 */
group_chats: number, needs_a_look: number, 
/**
 * Conversations by the time that they began: evenly spaced, empty periods included.
 */
timeline: Array<Period>, period_ms: number, };

/**
 * Where things are in a format that no rule knows, as dotted paths from the trace: `input.turns.0.text`.
 *
 * A negative index counts from the end. Where a trace has nothing at the path of its question, answer or
 * thread, the usual rules apply; where it has nothing at the path of its user, it has no user.
 */
export type Mapping = { question: string | null, answer: string | null, thread: string | null, 
/**
 * `auto` is the same as none: the user is looked for where each integration puts it.
 */
user: string | null, };

export type ReadingOptions = { 
/**
 * Keeps system and developer messages, once each, as user messages prefixed `[system] ` or `[developer] `.
 */
include_system: boolean, 
/**
 * Leaves credentials in the text.
 */
keep_secrets: boolean, 
/**
 * Gives every trace with no thread id a conversation of its own.
 */
no_stitch: boolean, 
/**
 * Cleaning rules to switch off and kinds of trace to include: any of [`Reason::SWITCHABLE`].
 */
keep: Array<Reason>, mapping: Mapping, 
/**
 * For records that name no project.
 */
project_id: string | null, 
/**
 * Reads only so many of the oldest traces. 0 is no limit.
 */
max_traces: number, };

export type Reason = "resent-history" | "system-prompt" | "tool-traffic" | "reasoning" | "recalled-memory" | "wrapper" | "housekeeping" | "attachment" | "secret" | "other-choice" | "cut-off" | "experiment" | "playground" | "evaluator" | "hidden" | "unfinished" | "service" | "duplicate" | "thread-summary" | "no-conversation";

/**
 * How many things were left out for each reason, in the order of [`Reason`].
 */
export type Tally = Array<[Reason, number]>;

export type Role = "user" | "assistant";

export type Problem = { 
/**
 * A file's name, or a project's.
 */
source: string, line: number | null, 
/**
 * The whole sentence, with the source and the line.
 */
message: Text, };

/**
 * Anything here means that some of the input is missing from the result.
 */
export type Problems = { count: number, 
/**
 * The first 100.
 */
listed: Array<Problem>, };