//! The flag or variable by which the command line's users know each of the core's settings.

use memferry_core::{Language, Setting};

pub fn name_of(setting: Setting, language: Language) -> &'static str {
    let either = |en, zh| if language == Language::Zh { zh } else { en };
    match setting {
        Setting::OpikKey => "OPIK_API_KEY",
        Setting::LangfuseKeys => either(
            "LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY",
            "LANGFUSE_PUBLIC_KEY 和 LANGFUSE_SECRET_KEY",
        ),
        Setting::Workspace => "--workspace",
        Setting::Projects => "--project",
        Setting::PageSize => "--page-size",
        Setting::MaxTraces => "--max-traces",
        Setting::QuestionField => "--question-from",
        Setting::AnswerField => "--answer-from",
        Setting::ThreadField => "--thread-from",
        Setting::IncludeSystem => "--include-system",
        Setting::KeepSecrets => "--keep-secrets",
        Setting::Mask => "--mask",
        Setting::NoStitch => "--no-stitch",
        Setting::Keep => "--keep",
        Setting::Search => "--search",
        Setting::Person => "--person",
        Setting::Tags => "--tag",
        Setting::NeedsALook => "--needs-a-look",
        Setting::Exclusions => either("An exclusion", "排除项"),
        Setting::SessionIds => "--session-id",
        Setting::StrategyTypes => "--strategy-type",
        Setting::BucketRegion => "--region",
        Setting::BucketEndpoint => "--endpoint",
        Setting::StoreKey => "MEMORY_CORE_API_KEY",
        Setting::ServiceId => {
            either("--service-id or MEMORY_CORE_SERVICE_ID", "--service-id 或 MEMORY_CORE_SERVICE_ID")
        }
        Setting::TeamId => either("--team-id or MEMORY_CORE_TEAM_ID", "--team-id 或 MEMORY_CORE_TEAM_ID"),
        Setting::AgentId => {
            either("--agent-id or MEMORY_CORE_AGENT_ID", "--agent-id 或 MEMORY_CORE_AGENT_ID")
        }
        Setting::UserId => either("--user-id or MEMORY_CORE_USER_ID", "--user-id 或 MEMORY_CORE_USER_ID"),
        Setting::EachPerson => "--user-from FIELD",
        Setting::OneUser => "--one-user",
        Setting::MergePeople => "--merge-people",
        Setting::AgentPerPerson => "--agent-per-person",
        Setting::SharedProfile => "--shared-profile",
        Setting::IncludeUndone => "--include-undone",
        Setting::Again => "--again",
        Setting::OneAgent => "--one-agent",
        Setting::SkipExisting => "--skip-existing",
        Setting::ReplaceProfile => "--replace-profile",
        Setting::ExtractHistory => "--extract-history",
        Setting::TypeMap => "--map-type",
        Setting::MaxSessionMessages => "--max-session-messages",
        Setting::LargeSession => "--large-session-strategy",
        Setting::WaitEvery => "--wait-every",
        Setting::MaxModelCalls => "--max-model-calls",
        Setting::Pack => "--pack",
        Setting::Timeout => "--timeout-ms",
        Setting::Retries => "--retries",
        Setting::MaxWait => "--max-wait-ms",
        Setting::CheckpointFile => "--state-file",
    }
}
