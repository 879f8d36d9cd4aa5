//! What `opik export` writes: a folder for each project, and a file for each trace that holds it beside its spans.

use std::rc::Rc;

use foldhash::HashSet;
use memferry_base::ports::Input;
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

/// Tells the files that `opik export` puts beside a project's traces. They may be anything, even JSON or CSV.
pub fn is_attachment(inputs: &[Rc<dyn Input>]) -> impl Fn(&str) -> bool {
    let projects: HashSet<&str> =
        inputs.iter().filter_map(|input| input.name().strip_suffix("project.json")).collect();
    move |name| {
        let mut folders = name.match_indices("attachments");
        folders.any(|(at, word)| {
            projects.contains(&name[..at]) && name[at + word.len()..].starts_with(['/', '\\'])
        })
    }
}
