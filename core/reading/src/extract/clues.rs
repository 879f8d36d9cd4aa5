//! What reading a record shows about the call that it logged.

/// How sure it is that a field holds speech.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Certainty {
    /// Words under a name that says nothing.
    Guessed,
    /// Under a name such as `input` or `result`.
    #[default]
    Likely,
    /// A message with a role, a model's response, or under a name such as `question`.
    Sure,
}

/// What merging needs to know about a call, besides its messages.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clues {
    pub question: Certainty,
    pub answer: Certainty,
    /// The input is a list that would hold the history. So if it comes again unchanged, it is a retry and no new turn.
    pub listed: bool,
    /// The input ends with a tool's result.
    pub in_tool_loop: bool,
    /// The history ends with this very question and reply: a real repeat, or a list that was logged late.
    pub may_repeat: bool,
    pub has_output: bool,
    /// The reply is a bare number, such as a count or a score.
    pub numeric: bool,
    /// The model responded, if only with a tool call or a silence.
    pub answered: bool,
    pub calls_tool: bool,
    pub failed: bool,
    /// Its last request was made by the agent's client, such as for a title, and not by the person.
    pub housekeeping: bool,
    pub cut_off: bool,
    /// Words under the user's role come straight after a tool's result, where agents write their own.
    pub interjected: bool,
    /// The input, or the output, has longer words in another field than in the one that was read.
    pub unread_input: bool,
    pub unread_output: bool,
    /// A hash of how the system prompt begins.
    pub system_hash: u64,
}
