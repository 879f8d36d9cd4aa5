// Generated from the Rust types by `cargo xtask package`.

export type CoreError = { code: ErrorCode, message: Text, };

export type ErrorCode = "usage" | "bad_input" | "too_large" | "auth" | "not_found" | "wrong_address" | "unreachable" | "tls" | "proxy" | "blocked" | "timeout" | "rate_limited" | "service" | "storage" | "busy" | "mixed_people" | "shared_profile" | "mismatch" | "not_extracted" | "cancelled";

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
 * What the store holds and the backup does not. A count is `None` if the store would not tell.
 */
export type NotHeld = { prompts: number | null, skills: number | null, knowledge: number | null, other_teams: Array<string>, };

export type StoreCoverage = { team_id: string, 
/**
 * The agent that the export was narrowed to.
 */
only_agent: string | null, 
/**
 * The agents that were read.
 */
agents: Array<string>, not_held: NotHeld, };

export type Failures = { count: number, 
/**
 * The first hundred.
 */
first: Array<Failure>, };

/**
 * An empty list or a missing date means all.
 */
export type MemoryFilter = { user_ids: Array<string>, 
/**
 * As the store has them, or as the UUIDs that an export gives them.
 */
session_ids: Array<string>, 
/**
 * The first and last moment of creation. With either, a memory that has no date is left out.
 */
from: number | null, until: number | null, strategy_types: Array<string>, };

export type FileInfo = { name: string, records: number, bytes: number, sha256: string, };

export type Manifest = { version: number, task: string, created_at: string, 
/**
 * The store that was read.
 */
source: string, filter: MemoryFilter, 
/**
 * The users that were read, where the store cannot be asked for all of its users.
 */
users: Array<string> | null, 
/**
 * Likewise.
 */
coverage: StoreCoverage | null, 
/**
 * The strategy types that were written under another name.
 */
type_map: { [key in string]: string }, 
/**
 * What the backup does and does not hold.
 */
notes: Array<Text>, 
/**
 * Why it may hold less, or more, than was meant.
 */
warnings: Array<Text>, memories: number, messages: number, 
/**
 * Records of the store that could not be written.
 */
failed: number, files: Array<FileInfo>, 
/**
 * While an older backup is being replaced, the tag of the copies that are to be read in place of `files`.
 */
staged: string | null, };

/**
 * One person who stays out of every store that this checkpoint writes to.
 */
export type Forgotten = { 
/**
 * A hash of the id that was given for them.
 */
id: string, at: number, };

/**
 * It counts only conversations that this checkpoint sent for extraction, and only memories that were seen to be made.
 */
export type Remembered = { memories: number, conversations: number, 
/**
 * Those of them that a memory came from.
 */
with_memories: number, 
/**
 * Those with messages that the store may yet extract.
 */
pending: number, 
/**
 * Those with messages that an outage kept from the model. The next import extracts them.
 */
missed: number, 
/**
 * Those with a question that was never seen to give a memory, which is what a redo sends again.
 */
to_redo: number, 
/**
 * Further conversations in the store, which something else wrote or which were restored without extraction.
 */
not_sent: number, 
/**
 * The store's log could not be read, so there may be more memories than these.
 */
is_unobserved: boolean, };

/**
 * A record that a task skipped.
 */
export type Failure = { line: number, reason: Text, };

/**
 * What became of each message or record of a task's input. Each is counted once.
 */
export type Outcomes = { 
/**
 * By this task, in any of its runs.
 */
written: number, 
/**
 * Something else had written it.
 */
already_there: number, 
/**
 * It is not meant to be stored: it was excluded, taken back or captured live, say, or is a shared summary.
 */
left_out: number, 
/**
 * It is not clear whose it is.
 */
held_back: number, 
/**
 * It could not be read, or is not valid.
 */
failed: number, 
/**
 * The task was stopped first, or is a dry run.
 */
pending: number, };

export type Task = { id: string, kind: TaskKind, state: TaskState, created_at: number, finished_at: number | null, 
/**
 * Where it reads from, in words for the list.
 */
source: string, 
/**
 * The store that it writes to or, for an export, reads.
 */
destination: Destination, scope: Scope, 
/**
 * Whatever else tells this job from another, so that only the same job carries it on.
 */
job: string, 
/**
 * Messages or records that succeeded.
 */
done: number, total: number | null, 
/**
 * Over all its runs. Known once a run has ended.
 */
outcomes: Outcomes | null, 
/**
 * As it stood when a run last succeeded.
 */
remembered: Remembered | null, failed: number, 
/**
 * The first of those that failed.
 */
failures: Array<Failure>, 
/**
 * The files that it wrote.
 */
paths: Array<string>, 
/**
 * Why it failed.
 */
error: CoreError | null, 
/**
 * All that it wrote has been taken back.
 */
undone: boolean, };

export type TaskKind = "import_traces" | "import_memories" | "export";

export type TaskState = "waiting" | "running" | "succeeded" | "failed";

/**
 * What applies to memories alone.
 */
export type MemorySettings = { 
/**
 * Only these. An empty list means all.
 */
session_ids: Array<string>, strategy_types: Array<string>, 
/**
 * Writes records although an earlier import has put the same ones in the store, as AgentArts does.
 */
again: boolean, 
/**
 * Leaves out a memory if the same user and agent have its text already.
 */
skip_existing: boolean, 
/**
 * Gives everything to the scope's agent, whatever its `assistant_id`.
 */
one_agent: boolean, 
/**
 * Whether a backup's profile replaces a different one. If unsaid, it does not, and there is a warning.
 */
replace_profile: boolean | null, 
/**
 * Whether the store makes memories of saved conversations. If unsaid, only of those that come without theirs.
 */
extract_history: boolean | null, 
/**
 * For an export: the strategy types to write under another name.
 */
type_map: { [key in string]: string }, };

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

export type ImportEvent = { "type": "progress" } & Progress | { "type": "batch" } & BatchReport | { "type": "held_back" } & HeldBack | { "type": "pipeline" } & Pipeline | { "type": "estimate" } & Cost | { "type": "time_left", seconds: number, } | { "type": "warning", message: Text, passing: boolean, };

export type Layer = { queued: number, running: number, idle: boolean, };

/**
 * How busy a store is with making memories, in each of its layers.
 */
export type Pipeline = { l1: Layer, l2: Layer, l3: Layer, };

export type Progress = { stage: Stage, done: number, total: number | null, };

export type Stage = "reading" | "comparing" | "writing" | "extracting" | "verifying" | "removing";

/**
 * A conversation that is not written.
 */
export type HeldBack = { project_id: string, session_id: string, trace_ids: Array<string>, people: Array<string>, messages: number, reason: HoldReason, };

export type HoldReason = "no_user" | "several_people" | "not_in_map" | "unusable_id" | "shared_id" | "captured_live" | "taken_back" | "forgotten";

/**
 * Where a store is. It holds no key. Two are equal if they differ only in how they spell this machine.
 */
export type Destination = { address: string, service_id: string, };

/**
 * Whose memory it is.
 */
export type Scope = { team_id: string, agent_id: string, user_id: string, task_id: string | null, };

export type LangfuseSettings = { 
/**
 * Any link to a page or to the API.
 */
url: string, public_key: Secret, secret_key: Secret, patience: Patience, };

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
page_size: number | null, };

/**
 * An estimate of the work that the store's model is given.
 */
export type Cost = { 
/**
 * The sum of the next three.
 */
model_calls: number, 
/**
 * Those that make memories of messages (L1).
 */
extraction_calls: number, 
/**
 * Those that sum memories up in scenario files (L2).
 */
scenario_calls: number, 
/**
 * Those that write the profile (L3).
 */
profile_calls: number, tokens: number, 
/**
 * Until the last call, if each takes [`Cost::SECONDS_A_CALL`].
 */
model_seconds: number, };

/**
 * Messages that are stored, but that the store will make no memories of.
 */
export type Unextracted = { session_id: string, messages: number, cause: UnextractedCause, };

export type UnextractedCause = "ignored_session" | "command";

export type Connection = { url: string, service_id: string, 
/**
 * Empty where a relay adds it, or for a dry run.
 */
key: Secret, };

/**
 * A memory as the store shows it to an agent.
 */
export type Recalled = { id: string, 
/**
 * In the store's own words.
 */
kind: string, content: string, created_at: number | null, };

/**
 * What to do with a conversation of more than [`WriteOptions::max_session_messages`].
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
 * Also writes what an undo of chosen conversations or people took back, which otherwise stays out.
 */
include_undone: boolean, 
/**
 * Lets a conversation with no thread id carry on a stored session that its history continues.
 */
stitch: boolean, 
/**
 * Lets one person's short conversations share sessions, which takes far fewer model calls.
 */
pack: boolean, 
/**
 * The most writes between two waits for the pipeline. 0 never waits.
 */
wait_every: number, final_wait: boolean, 
/**
 * Stops before the conversation that could take the store's model past so many calls.
 */
max_model_calls: number | null, 
/**
 * The longest gap between two polls.
 */
poll_ms: number, 
/**
 * 0 is no limit.
 */
max_session_messages: number, large_session: LargeSession, patience: Patience, };

/**
 * What was removed, and then found to be gone.
 */
export type Erased = { 
/**
 * The id of the record that keeps them out.
 */
record: string, messages: number, memories: number, summaries: number, 
/**
 * Summaries that others share, and that may still speak of them.
 */
summaries_kept: number, 
/**
 * Why it may have to be done again.
 */
warnings: Array<Text>, 
/**
 * Where they may still be, beyond any call that the store offers.
 */
out_of_reach: Array<Text>, };

/**
 * From the traces' ids of end users to the store's.
 */
export type IdMap = { [key in string]: string };

/**
 * Some of a task's sessions.
 */
export type MemoriesOfTask = { 
/**
 * Of all its sessions.
 */
total: number, sessions: Array<SessionMemories>, };

export type SessionMemories = { scope: Scope, session_id: string, 
/**
 * The first of those that the task wrote and the store still holds, oldest first.
 */
messages: Array<[Role, string]>, 
/**
 * Those that are still there.
 */
memories: Array<Recalled>, 
/**
 * The store may yet extract some of its messages.
 */
is_pending: boolean, 
/**
 * An outage kept some of its messages from the model.
 */
is_missed: boolean, };

export type People = { "mode": "unsaid" } | { "mode": "one_user" } | { "mode": "each_their_own", ids: IdMap | null, };

/**
 * What became of memories and saved messages.
 */
export type RecordCounts = { 
/**
 * In a dry run, those that would be.
 */
written: number, already_there: number, 
/**
 * Of those, the ones that earlier runs of the same task wrote.
 */
written_earlier: number, 
/**
 * Taken back, forgotten, or saved messages in which nothing was said.
 */
left_out: number, skipped_existing: number, 
/**
 * Summaries that belong to no one user, and that the store builds again by itself.
 */
shared: number, failures: Failures, };

export type Report = { 
/**
 * Empty for a job that only saves a file.
 */
task_id: string, dry_run: boolean, 
/**
 * In messages or, for a job on memories, in records.
 */
outcomes: Outcomes, held_back: Array<HeldBack>, 
/**
 * Of the messages that were left out, those that an exclusion met.
 */
excluded: Array<[ExcludedBy, number]>, 
/**
 * The first of the places in the traces that could not be read. Each counts as one failure.
 */
unreadable: Array<Failure>, 
/**
 * For a job on memories and saved messages.
 */
records: RecordCounts | null, 
/**
 * The files that it wrote. Of a backup: the memories, then any conversations, then the manifest.
 */
paths: Array<string>, manifest: Manifest | null, 
/**
 * What was missing at the start, which is all that a dry run has to tell.
 */
planned_messages: number, planned_writes: number, already_there: number, 
/**
 * Of those, the ones that earlier runs of the same task wrote.
 */
written_earlier: number, 
/**
 * Dropped, captured live, taken back or forgotten.
 */
left_out: number, 
/**
 * Missing, and left for a later run, since they could have taken more model calls than were allowed.
 */
deferred: number, imported_traces: number, writes: number, imported_messages: number, 
/**
 * Messages that reading back found missing, and that were sent again.
 */
repaired: number, 
/**
 * Our own rows that a late write had doubled, and that were removed.
 */
doubles_removed: number, 
/**
 * Messages left out because only the tail of a large session was to be kept.
 */
dropped_messages: number, 
/**
 * What was observed, of the conversations that were given. A dry run has none, nor has a store that makes no
 * memories.
 */
remembered: Remembered | null, 
/**
 * Sessions whose last messages the store reads only when its idle timer fires.
 */
sessions_on_timer: number, 
/**
 * Sessions whose extraction was started with temporary rows, since their own messages were not sure to start it.
 */
sessions_nudged: number, 
/**
 * Sessions of which some rows were shown to the model again, as temporary copies.
 */
sessions_redone: number, unextracted: Array<Unextracted>, 
/**
 * The sum of the next three.
 */
model_calls: number, 
/**
 * Those that make memories of messages (L1).
 */
extraction_calls: number, 
/**
 * Those that sum memories up in scenario files (L2).
 */
scenario_calls: number, 
/**
 * Those that write the profile (L3).
 */
profile_calls: number, tokens: number, 
/**
 * Until the last call, if each takes [`Cost::SECONDS_A_CALL`].
 */
model_seconds: number, };

/**
 * Which of a task's rows to take back. The default is all of them.
 */
export type UndoSelection = { 
/**
 * As the store has them.
 */
user_ids: Array<string> | null, 
/**
 * With or without their suffixes.
 */
session_ids: Array<string> | null, team_id: string | null, agent_id: string | null, 
/**
 * The store's task, not ours.
 */
task_id: string | null, };

/**
 * What becomes of the memories that came from the removed rows alone.
 */
export type UndoMemories = "remove" | "keep" | "remove_all";

export type UndoMemory = { scope: Scope, id: string, content: string, };

/**
 * What an undo would remove, for the user to confirm.
 */
export type UndoPlan = { task_id: string, 
/**
 * False if only some of the task's conversations were chosen.
 */
whole_task: boolean, 
/**
 * People or conversations were chosen, so later imports leave them out.
 */
stays_out: boolean, 
/**
 * Messages, and records that the store keeps whole.
 */
rows: number, sessions: Array<UndoSession>, 
/**
 * The memories that came from those rows and no others, or from others in a shared session that are extracted again.
 */
memories: Array<UndoMemory>, 
/**
 * Those that also came from other messages, or whose sources are unknown. They stay by default.
 */
shared_memories: Array<UndoMemory>, 
/**
 * The agents whose profile the task restored, and which is emptied.
 */
profiles: Array<Scope>, 
/**
 * What cannot be removed, and what becomes of restored profiles.
 */
notes: Array<Text>, };

export type UndoSession = { scope: Scope, session_id: string, 
/**
 * In a session that several conversations share, the one whose rows these are, by the id that it would have alone.
 */
conversation: string | null, 
/**
 * The start of the first question among those rows.
 */
title: string, rows: number, 
/**
 * Rows that this task did not write. They stay.
 */
other_rows: number, };

export type Undone = { rows: number, memories: number, 
/**
 * Memories that came from those rows and are still there. Undoing again can remove those that were kept by choice.
 */
memories_kept: number, memories_shared: number, };

export type Counts = { same: number, missing: number, 
/**
 * Rows that repeat a message more often than it was said.
 */
doubled: number, 
/**
 * Rows that are no part of what was given.
 */
not_ours: number, };

export type Finding = { verdict: Verdict, role: Role, timestamp: number, row_id: string | null, 
/**
 * Left out for a row that is not ours.
 */
excerpt: string | null, };

export type SessionCheck = { session_id: string, scope: Scope, counts: Counts, 
/**
 * The first of the differences.
 */
findings: Array<Finding>, 
/**
 * The ids of the doubled rows that can be removed by themselves. If there are others, the session is replaced.
 */
copies: Array<string>, 
/**
 * The ids of the rows that show a secret. A replacement removes them, and its repair writes them masked.
 */
unmasked: Array<string>, };

export type Verdict = "missing" | "doubled" | "not_ours";

/**
 * What forgetting a person would remove, for the user to confirm.
 */
export type ForgetPlan = { person: string, 
/**
 * Also those that are empty by now.
 */
scopes: Array<PersonScope>, messages: number, memories: number, 
/**
 * The scenario files and profiles of the agents that are theirs alone.
 */
own_summaries: number, 
/**
 * Those of other agents that they used. They are everyone's, and go only on a consent of their own.
 */
shared_summaries: number, 
/**
 * Imports that this checkpoint has no record of wrote for them, and would do so again.
 */
is_imported_elsewhere: boolean, 
/**
 * What may be missed.
 */
notes: Array<Text>, };

export type PersonScope = { scope: Scope, messages: number, memories: number, 
/**
 * Of its agent. Where the person is two users of one agent, the first has them.
 */
summaries: number, is_own_agent: boolean, };

export type Imported = { report: Report, summary: Summary, 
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

export type ImportedMemories = { report: Report, 
/**
 * Which files were missing or passed over, and what the store makes of a memory.
 */
warnings: Array<Text>, };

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

/**
 * A conversation exactly as an import writes it.
 */
export type Conversation = { 
/**
 * Opik's `thread_id`, if the traces have one.
 */
thread: string | null, session_id: string, project_id: string, 
/**
 * Oldest first.
 */
trace_ids: Array<string>, 
/**
 * The end users who speak in it: none if the traces do not say, several in a group chat.
 */
people: Array<string>, 
/**
 * It took place in a group, so it is no one person's even if only one has spoken.
 */
group_chat: boolean, tags: Array<string>, 
/**
 * Why it needs a look, if it does.
 */
doubts: Array<Doubt>, messages: Array<Message>, };

export type Skipped = { trace_id: string, reason: Reason, };

export type Verified = { 
/**
 * What a repair wrote, if one was asked for and there was something to mend.
 */
repair: Report | null, 
/**
 * Traces that could not be read, and so were not looked for.
 */
problems: Problems, counts: Counts, 
/**
 * Of the rows that count as the same, those that show a secret which an import would mask now.
 */
unmasked: number, 
/**
 * `None` for a store that makes no memories.
 */
remembered: Remembered | null, 
/**
 * Of a job on memories, only the first saved conversations in which something is missing or doubled.
 */
sessions: Array<SessionCheck>, 
/**
 * The memories that are missing, by their line.
 */
missing: Failures, 
/**
 * Records that an import would skip, which are not looked for.
 */
failed: number, 
/**
 * Conversations that an import would hold back, which are not looked for.
 */
held_back: Array<HeldBack>, 
/**
 * They are not looked for, since an import would not write them.
 */
captured_live: Array<HeldBack>, 
/**
 * Nor are these missing: someone chose to take them back.
 */
taken_back: Array<HeldBack>, 
/**
 * Messages that an exclusion met. They are not looked for, and never repaired.
 */
excluded: Array<[ExcludedBy, number]>, };

/**
 * One thing that was said, of any length.
 */
export type Said = { role: Role, content: string, };

/**
 * Why a message is excluded.
 */
export type ExcludedBy = "tag" | "person" | "environment" | "score" | "session" | "turn" | "resent";

/**
 * Whatever meets any one of these stays out.
 */
export type Exclusions = { 
/**
 * Conversations of which any trace has one of these tags, in any letter case.
 */
tags: Array<string>, 
/**
 * Conversations in which any of these end users speaks, by their ids in the source.
 */
people: Array<string>, 
/**
 * Conversations of which any trace is from one of these environments, in any letter case.
 */
environments: Array<string>, 
/**
 * Answers by their feedback score, as in `correctness < 0.5`. The question goes too, unless another answer stays.
 */
scores: Array<string>, 
/**
 * Conversations, by their thread id, their session id or the id of any of their traces.
 */
sessions: Array<string>, 
/**
 * Single turns, by the id of their trace. The page adds `#` and hashes of the turn's words.
 */
turns: Array<string>, };

/**
 * A conversation must pass every field that is set, and any one value of a list.
 */
export type Filter = { 
/**
 * Words that must all occur, in any letter case, in its messages, people or thread. The id of its session or of a
 * trace must be given whole.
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
from: number | null, until: number | null, needs_a_look: boolean, 
/**
 * What stays out although it passes.
 */
exclude: Partial<Exclusions>, };

export type Doubt = "guessed" | "no-question" | "no-reply" | "cut-off" | "secret" | "several-people" | "unsure-of-person" | "machine-text" | "machine-reply" | "example" | "split-thread" | "unread" | "pieces";

/**
 * Cleaned, masked and split: 1 to 8,192 UTF-16 units with no NUL.
 */
export type Message = { role: Role, content: string, 
/**
 * UTC milliseconds, strictly increasing within a conversation.
 */
timestamp: number, 
/**
 * The trace that first held it, as an index into [`Conversation::trace_ids`].
 */
trace: number, };

export type Period = { start: number, conversations: number, };

export type Person = { id: string, conversations: number, messages: number, };

export type Summary = { 
/**
 * Skipped ones included.
 */
traces: number, 
/**
 * How many of those are sessions of a log or a chat export.
 */
sessions: number, skipped_traces: number, conversations: number, messages: number, repeats_removed: number, 
/**
 * Whole traces, by reason.
 */
skipped: Tally, 
/**
 * Pieces of traces, by reason; repeats included.
 */
removed: Tally, 
/**
 * Messages that an exclusion met, by reason. They are not among `messages`.
 */
excluded: Array<[ExcludedBy, number]>, 
/**
 * Most messages first.
 */
people: Array<Person>, 
/**
 * Conversations that name no end user.
 */
without_person: number, 
/**
 * Those of them that come from a table without the column that names people.
 */
without_user_column: number, 
/**
 * Conversations in which several people speak.
 */
group_chats: number, needs_a_look: number, 
/**
 * E-mail addresses and phone numbers in the messages, masked or not.
 */
emails: number, phones: number, 
/**
 * Conversations by the time that they began: evenly spaced, empty periods included.
 */
timeline: Array<Period>, period_ms: number, };

/**
 * Where things are in a format that no rule knows, as dotted paths from the trace: `input.turns.0.text`.
 *
 * A negative index counts from the end, and a path may lead into a string that holds JSON. Where a trace has
 * nothing at the path of its question, answer or thread, the usual rules apply; where it has nothing at the path
 * of its user, it has no user.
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
 * Leaves credentials, payment cards and national id numbers in the text.
 */
keep_secrets: boolean, 
/**
 * What else to mask: `email`, `phone`, or a regular expression.
 */
mask: Array<string>, 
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

export type Reason = "resent-history" | "system-prompt" | "tool-traffic" | "reasoning" | "recalled-memory" | "wrapper" | "housekeeping" | "attachment" | "secret" | "personal" | "other-choice" | "cut-off" | "experiment" | "playground" | "evaluator" | "hidden" | "unfinished" | "service" | "duplicate" | "thread-summary" | "no-conversation" | "excluded";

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