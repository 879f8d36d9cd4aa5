use clap::{ValueEnum, value_parser};
use memferry_core::stores::{LargeSession, WriteOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
pub struct WritingArgs {
    /// Show what would be written, and write nothing. Needs no key
    #[arg(long)]
    pub dry_run: bool,

    /// Read everything again instead of only what is new. The destination is still asked, so nothing doubles
    #[arg(long)]
    no_resume: bool,

    /// Bring in conversations and memories that an undo of a user or a session took back
    #[arg(long)]
    include_undone: bool,

    /// Use suffixed session ids, when the state file that knew of an undo or another scope is gone
    #[arg(long)]
    new_sessions: bool,

    /// Let one person's short conversations share sessions: much sooner done, with far fewer model calls
    #[arg(long)]
    pack: bool,

    /// Stop between conversations before the Gateway's model could be called more often; the next run goes on
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_model_calls: Option<u64>,

    /// Wait for the pipeline after this many writes; 0 never waits, and does not test the model
    #[arg(long, value_name = "N", default_value_t = WriteOptions::default().wait_every)]
    wait_every: usize,

    /// Do not wait for the pipeline at the end
    #[arg(long)]
    no_final_wait: bool,

    /// The longest gap between two looks at the pipeline
    #[arg(long, value_name = "MS", default_value_t = WriteOptions::default().poll_ms, value_parser = value_parser!(u64).range(1..))]
    poll_ms: u64,

    /// The most messages in one session; a longer thread continues in a further one. 0 is no limit
    #[arg(long, value_name = "N", default_value_t = WriteOptions::default().max_session_messages)]
    max_session_messages: usize,

    /// Instead of a further session: keep only the newest messages, or stop
    #[arg(long, value_name = "HOW")]
    large_session_strategy: Option<Strategy>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Strategy {
    Tail,
    Error,
}

impl WritingArgs {
    pub fn options(&self) -> WriteOptions {
        WriteOptions {
            dry_run: self.dry_run,
            resume: !self.no_resume,
            include_undone: self.include_undone,
            new_sessions: self.new_sessions,
            pack: self.pack,
            wait_every: self.wait_every,
            final_wait: !self.no_final_wait,
            max_model_calls: self.max_model_calls,
            poll_ms: self.poll_ms,
            max_session_messages: self.max_session_messages,
            large_session: match self.large_session_strategy {
                None => LargeSession::Continue,
                Some(Strategy::Tail) => LargeSession::Tail,
                Some(Strategy::Error) => LargeSession::Error,
            },
            ..WriteOptions::default()
        }
    }
}
