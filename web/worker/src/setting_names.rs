//! What the core's messages call each setting: the label of its field on the page.

use memferry_core::{Language, Setting};

pub fn name(setting: Setting, language: Language) -> &'static str {
    let (en, zh) = match setting {
        Setting::OpikKey | Setting::StoreKey => ("“API key”", "“API 密钥”"),
        Setting::LangfuseKeys => ("“Public key” and “Secret key”", "“公钥”和“私钥”"),
        Setting::Workspace => ("“Workspace” under “More settings”", "“更多设置”中的“工作区”"),
        Setting::Projects => ("“Projects”", "“项目”"),
        Setting::MaxTraces => ("“Trace limit”", "“Trace 数量上限”"),
        Setting::QuestionField => ("“Question” under “Fields”", "“字段”中的“提问”"),
        Setting::AnswerField => ("“Answer” under “Fields”", "“字段”中的“回答”"),
        Setting::ThreadField => ("“Thread” under “Fields”", "“字段”中的“会话”"),
        Setting::IncludeSystem | Setting::KeepSecrets | Setting::Mask | Setting::NoStitch | Setting::Keep => {
            ("“Rules”", "“规则”")
        }
        Setting::Search => ("“Search conversations”", "“搜索对话”"),
        Setting::Person => ("“User ids” under “Import only some”", "“只导入一部分”中的“用户 ID”"),
        Setting::Tags => ("“Tag”", "“标签”"),
        Setting::NeedsALook => ("“Needs a look”", "“需要检查”"),
        Setting::Exclusions => ("“Exclude” under “Rules”", "“规则”中的“排除”"),
        Setting::SessionIds => ("“Session ids”", "“会话 ID”"),
        Setting::StrategyTypes => ("“Strategy types”", "“策略类型”"),
        Setting::BucketRegion => ("“Region”", "“区域”"),
        Setting::BucketEndpoint => ("“Custom endpoint”", "“自定义终端节点”"),
        Setting::ServiceId => ("“Service id”", "“服务 ID”"),
        Setting::TeamId => ("“Team id”", "“团队 ID”"),
        Setting::AgentId => ("“Agent id”", "“智能体 ID”"),
        Setting::UserId => ("“User id”", "“用户 ID”"),
        Setting::EachPerson => ("“Keep each person separate”", "“按用户分开保存”"),
        Setting::OneUser => ("“Treat them as one person”", "“视为同一个人”"),
        Setting::MergePeople => ("“Let people share an id”", "“允许多人共用一个 ID”"),
        Setting::AgentPerPerson => ("“An agent for each person”", "“每人一个智能体”"),
        Setting::SharedProfile => ("“One agent, with a shared profile”", "“同一个智能体，共用画像”"),
        Setting::OneAgent => ("“The agent that was given”", "“所填的智能体”"),
        Setting::IncludeUndone => ("“Bring back what was undone”", "“恢复已撤销的内容”"),
        Setting::MaxModelCalls => ("“Limit of model calls”", "“模型调用次数上限”"),
        Setting::Again => ("“Write again”", "“再次写入”"),
        Setting::SkipExisting => ("“Skip memories that the store already has”", "“跳过存储中已有的记忆”"),
        Setting::ReplaceProfile => ("“Replace it with the backup's”", "“替换为备份中的画像”"),
        Setting::ExtractHistory => ("“Make memories of the conversations”", "“从对话中提取记忆”"),
        Setting::TypeMap => ("“Write procedural memories as”", "“程序性记忆的类型写为”"),
        // The page lacks these, so the core leaves out its advice about them.
        Setting::PageSize | Setting::Timeout | Setting::Retries | Setting::MaxWait => ("", ""),
        // And it names these only to a host that has set them.
        Setting::MaxSessionMessages
        | Setting::LargeSession
        | Setting::Pack
        | Setting::WaitEvery
        | Setting::CheckpointFile => ("", ""),
    };
    match language {
        Language::En => en,
        Language::Zh => zh,
    }
}
