//! What `opik export` writes: a folder for each project, and a file for each trace that holds it beside its spans.

use memferry_json::Json;

use super::fields::tidy;

/// Takes the trace out of such a file, and puts the spans inside it.
pub fn take_trace<'a>(file: &mut Json<'a>) -> Option<Json<'a>> {
    let mut trace = file.take("trace").filter(|trace| trace.fields().next().is_some())?;
    tidy(&mut trace);
    for key in ["project_name", "spans"] {
        file.take(key).into_iter().for_each(|inherited| trace.set(key, inherited));
    }
    Some(trace)
}
