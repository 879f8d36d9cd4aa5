//! The flag or variable by which the command line's users know each of the core's settings.

use memferry_core::{Language, Setting};

pub fn name_of(setting: Setting, _: Language) -> &'static str {
    match setting {
        Setting::OpikKey => "OPIK_API_KEY",
        Setting::Workspace => "--workspace",
        Setting::Projects => "--project",
        Setting::PageSize => "--page-size",
        Setting::MaxTraces => "--max-traces",
        Setting::QuestionField => "--question-from",
        Setting::AnswerField => "--answer-from",
        Setting::ThreadField => "--thread-from",
        Setting::BucketRegion => "--region",
        Setting::BucketEndpoint => "--endpoint",
        Setting::StoreKey => "MEMORY_CORE_API_KEY",
        Setting::ServiceId => "--service-id",
        Setting::TeamId => "--team-id",
        Setting::AgentId => "--agent-id",
        Setting::UserId => "--user-id",
        Setting::EachPerson => "--user-from FIELD",
        Setting::OneUser => "--one-user",
        Setting::OneAgent => "--one-agent",
        Setting::SkipExisting => "--skip-existing",
        Setting::MaxSessionMessages => "--max-session-messages",
        Setting::LargeSession => "--large-session-strategy",
        Setting::WaitEvery => "--wait-every",
        Setting::Timeout => "--timeout-ms",
        Setting::Retries => "--retries",
        Setting::MaxWait => "--max-wait-ms",
        Setting::CheckpointFile => "--state-file",
    }
}
