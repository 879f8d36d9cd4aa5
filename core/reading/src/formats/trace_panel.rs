//! A trace exported from its panel. It comes first, with an empty `type`, and the spans after it do not name it.

use memferry_json::Json;

/// The input and id of the last such trace.
#[derive(Default)]
pub struct TracePanel(Option<(u32, String)>);

impl TracePanel {
    pub fn trace_in(&self, input: u32) -> Option<&str> {
        self.0.as_ref().filter(|(of, _)| *of == input).map(|(_, id)| id.as_str())
    }

    /// Sees each record in turn. If it is a span of such a trace, gives the trace's id.
    pub fn trace_of(&mut self, record: &Json<'_>, input: u32) -> Option<&str> {
        if record.text("type")?.trim().is_empty() {
            self.0 = record.text("id").map(|id| (input, id.to_owned()));
            return None;
        }
        self.trace_in(input)
    }
}
