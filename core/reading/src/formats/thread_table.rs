//! A row of the table of threads, which has only a thread's first question and last answer.

use memferry_json::Json;

pub fn is_row(record: &Json<'_>) -> bool {
    record.get("first_message").or(record.get("number_of_messages")).is_some()
        && record.get("input").is_none()
}

pub fn lacks_middle_turns(row: &Json<'_>) -> bool {
    row.number("number_of_messages").is_none_or(|messages| messages > 2.0)
}

/// The row's id is the thread's, and not that of any trace.
pub fn move_id_to_thread(row: &mut Json<'_>) {
    row.take("id").into_iter().for_each(|thread| row.set("thread_id", thread));
}
