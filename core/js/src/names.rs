//! What the core's messages call each setting: the path of the package's option.

use memferry_core::Setting;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    Setting::set_names(|setting, _| option_for(setting));
}

fn option_for(setting: Setting) -> &'static str {
    match setting {
        Setting::OpikKey => "api_key",
        Setting::LangfuseKeys => "public_key, secret_key",
        Setting::Workspace => "workspace",
        Setting::Projects => "filter.projects",
        Setting::PageSize => "page_size",
        Setting::MaxTraces => "max_traces",
        Setting::QuestionField => "mapping.question",
        Setting::AnswerField => "mapping.answer",
        Setting::ThreadField => "mapping.thread",
        Setting::IncludeSystem => "include_system",
        Setting::KeepSecrets => "keep_secrets",
        Setting::Mask => "mask",
        Setting::NoStitch => "no_stitch",
        Setting::Keep => "keep",
        Setting::Search => "filter.search",
        Setting::Person => "filter.people",
        Setting::Tags => "filter.tags",
        Setting::NeedsALook => "filter.needs_a_look",
        Setting::Exclusions => "filter.exclude",
        Setting::SessionIds => "memories.session_ids",
        Setting::StrategyTypes => "memories.strategy_types",
        // The package opens no bucket, so no message of its own has these two.
        Setting::BucketRegion => "region",
        Setting::BucketEndpoint => "endpoint",
        Setting::StoreKey => "memory.key",
        Setting::ServiceId => "memory.service_id",
        Setting::TeamId => "scope.team_id",
        Setting::AgentId => "scope.agent_id",
        Setting::UserId => "scope.user_id",
        Setting::EachPerson => r#"people: { mode: "each_their_own" }"#,
        Setting::OneUser => r#"people: { mode: "one_user" }"#,
        Setting::MergePeople => "merge_people",
        Setting::AgentPerPerson => r#"profile: { mode: "agent_per_person" }"#,
        Setting::SharedProfile => r#"profile: { mode: "shared" }"#,
        Setting::IncludeUndone => "writing.include_undone",
        Setting::Again => "memories.again",
        Setting::OneAgent => "memories.one_agent",
        Setting::SkipExisting => "memories.skip_existing",
        Setting::ReplaceProfile => "memories.replace_profile",
        Setting::ExtractHistory => "memories.extract_history",
        Setting::TypeMap => "memories.type_map",
        Setting::MaxSessionMessages => "writing.max_session_messages",
        Setting::LargeSession => "writing.large_session",
        Setting::MaxModelCalls => "writing.max_model_calls",
        Setting::Pack => "writing.pack",
        Setting::WaitEvery => "writing.wait_every",
        Setting::Timeout => "patience.timeout_ms",
        Setting::Retries => "patience.retries",
        Setting::MaxWait => "patience.max_wait_ms",
        Setting::CheckpointFile => "journal",
    }
}
