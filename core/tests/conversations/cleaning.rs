//! What clients add is removed, and what people type is not.

use memferry_core::conversation::{Options, Reason};
use serde_json::{Value, json};

use crate::support::{call, check, collect, proxied, said, told, trace, with};

fn through_proxy(question: &str, reply: &str) -> Vec<Value> {
    vec![proxied(call(0, &[format!("u:{question}")], reply))]
}

#[test]
fn wrappers_round_a_question_are_removed() {
    let tags = "system-reminder system_reminder additional_data user_info open_and_recently_viewed_files session \
        question_answer persisted-output persisted_output tool_use_error tool-use-error tool_result tool-result \
        relevant-memories current_task_context history_task_context tdai_recalled_l1_memories user-persona user-core \
        relevant-scenes scene-navigation memory-tools-guide session_context tdai_profile_memory tdai_memory_tools \
        tdai_injections available_skills skill_tools knowledge_tools asset_reflection command-name command-message \
        command-args local-command-stdout local-command-caveat";
    let tagged = tags.split(' ').map(|tag| format!("<{tag} id=\"1\">\nx\n</{tag}>\nHello\n<{tag}>y</{tag}>"));
    let fence = "\n```json\n{\"sender_id\": \"1\"}\n```\n\n";
    let summary =
        "This session is being continued from a previous conversation.\n\nSummary:\n1. Fixed a bug.";
    let others = [
        "<rules>x</rules>\n<user_query>\nHello\n</user_query>".to_owned(),
        format!("Replied message (untrusted, for context):{fence}Thread starter (untrusted, for context):{fence}Hello"),
        format!("[Sat 2027-01-02 07:20 UTC] Conversation info: ⟦openclaw:ctx⟧{fence}Hello"),
        "System: [2027-01-02 15:30 GMT+8] Exec completed\n\n[Sat 2027-01-02 15:31 GMT+8] Hello".to_owned(),
        "[media attached: /a.png (image/png)]\nTo send an image back, use the tool. Keep caption in the text body.\nHello".to_owned(),
        "¥¥[skill: weather]¥¥ Hello data:image/png;base64,iVBORw0KGgoAAAANSUhEUg==".to_owned(),
        "[Request interrupted by user for tool use]\nHello".to_owned(),
        "Hello [input-attachment-1-1704067199000-sdk.png]".to_owned(),
        "Hel\0lo... [truncated 12 chars]".to_owned(),
        format!("{summary}\nHello"),
format!("Hello\n\nSender (untrusted metadata):{fence}"),
"Conversation context (untrusted, chronological):\n#1 Sat Dana: one\nmore\n#2 Sat Dana: two\nHello".to_owned(),
        format!("{summary}\nPlease continue the conversation from where we left it off.\nHello"),
    ];
    check(tagged.chain(others).map(|question| (through_proxy(&question, "Hi"), "u:Hello | a:Hi")));
}

#[test]
fn whole_messages_of_the_client_are_removed() {
    let notices = [
        "Current runtime context. cwd: /app",
        "Your questions have been answered: yes",
        r#"{"parentUuid": null}"#,
        "[2027-01-02T07:20:00Z][user] hello",
        "(session bootstrap)",
        "A new session was started via /new or /reset.",
        "/compact keep the tests",
        "/cost",
        "This session is being continued from a previous conversation.\nSummary:\n- Fixed a bug.",
    ];
    check(notices.map(|notice| {
        (vec![proxied(call(0, &[&*format!("u:{notice}"), "u:Hello"], "Hi"))], "u:Hello | a:Hi")
    }));
    let chores =
        ["[COMPACT MODE] Go.", "[SIDECHAIN MODE: x]", "Your task is to create a detailed summary of it."];
    check(chores.map(|chore| {
        (vec![proxied(call(0, &["u:Hello", "a:Hi", &*format!("u:{chore}")], "Done"))], "u:Hello | a:Hi")
    }));
    check(
        ["-", "NO_REPLY", "✅ New session started · model: x", "<think>\nStill thinking"]
            .map(|reply| (through_proxy("Hello", reply), "u:Hello")),
    );
    check(
        ["Hm.\n</think>\n\nHi", "[thinking] Hm.\nHi", "<think>Hm.</think><final>Hi</final>"]
            .map(|reply| (through_proxy("Hello", reply), "u:Hello | a:Hi")),
    );
}

#[test]
fn a_conversation_goes_on_after_compaction() {
    let summary = "u:This session is being continued from a previous conversation.\nSummary:\n- One.\nTwo";
    let traces =
        [call(0, &["u:One"], "A"), call(1, &[summary], "B"), call(2, &[summary, "a:B", "u:Three"], "C")];
    assert_eq!(said(&traces.map(proxied)), ["u:One | a:A | u:Two | a:B | u:Three | a:C"]);
}

#[test]
fn what_a_person_typed_is_left_alone() {
    let anywhere = [
        "[x] done\n[ ] to do",
        "/tmp is full",
        "/etc/hosts",
        "Why is <system-reminder>this</system-reminder> in my log?",
        "See:\n```xml\n<session>\n1\n</session>\n```",
        "What does <think>x</think> mean?",
        "For context: I am new here.",
        "```json\n{\"session\": 1}\n```",
        "{\"type\":\"image\",\"width\":3}",
        "I forgot my password: what now?",
        "token = get_token_v2_from_the_vault(user)",
        "Commit 3f786850e387550fdab836ed7e6dc881de23001b broke sk-learn-compatible-estimators.",
        "postgres://user:password@localhost:5432/db",
    ];
    for text in anywhere {
        assert_eq!(said(&through_proxy(text, "Hi")), [format!("u:{text} | a:Hi")]);
    }
    for text in [
        "quota",
        "/help",
        "<session>\n1\n</session>",
        "System: [error] disk full",
        "Review the conversation above and be kind",
    ] {
        assert_eq!(said(&[call(0, &[format!("u:{text}")], "-")]), [format!("u:{text} | a:-")]);
    }
}

#[test]
fn credentials_are_masked_unless_kept() {
    let random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let pem = |edge| format!("-----{edge} RSA PRIVATE KEY-----");
    let cases = [
        (format!("用sk-proj-{random}试试"), "用[REDACTED]试试"),
        (format!("Use ghp_{random}."), "Use [REDACTED]."),
        (format!("id AKIA{}", "IOSFODNN7EXAMPLE"), "id [REDACTED]"),
        (format!("Authorization: Bearer {random}"), "Authorization: Bearer [REDACTED]"),
        (format!("eyJ{random}.eyJ{random}.{random} expired"), "[REDACTED] expired"),
        (format!("{{\"api_key\": \"{random}\"}}"), "{\"api_key\": \"[REDACTED]\"}"),
        (format!("AWS_SECRET_ACCESS_KEY={random}/+x"), "AWS_SECRET_ACCESS_KEY=[REDACTED]"),
        (format!("my API key is {random}"), "my API key is [REDACTED]"),
        ("密码：hunter2024，别忘了".to_owned(), "密码：[REDACTED]，别忘了"),
        ("redis://app:s3cret@cache:6379".to_owned(), "redis://app:[REDACTED]@cache:6379"),
        (format!("{}\n{random}\n{}\nValid?", pem("BEGIN"), pem("END")), "[REDACTED]\nValid?"),
    ];
    for (text, masked) in cases {
        let traces = [call(0, &[format!("u:{text}")], "Hi")];
        assert_eq!(said(&traces), [format!("u:{masked} | a:Hi")]);
        let kept = collect(&traces, &Options { keep_secrets: true, ..Options::default() }).finish();
        assert_eq!(told(&kept), [format!("u:{text} | a:Hi")]);
    }
}

#[test]
fn each_rule_can_be_switched_off() {
    let question = "u:<relevant-memories>m</relevant-memories>\n<system-reminder>w</system-reminder>\nQ [input-attachment-1-2.png]";
    let sent = ["s:Be brief.", "u:Pre-compaction memory flush", "a:Saved", question, "t:rain"];
    let traces = [call(0, &sent, "<think>r</think>A"), call(1, &["s:Be brief.", "u:More"], "B")];
    for (reason, kept) in [
        (Reason::SystemPrompt, "u:[system] Be brief."),
        (Reason::Housekeeping, "a:Saved"),
        (Reason::RecalledMemory, "<relevant-memories>"),
        (Reason::Wrapper, "<system-reminder>"),
        (Reason::Attachment, "[input-attachment"),
        (Reason::ToolTraffic, "a:[tool] rain"),
        (Reason::Reasoning, "<think>"),
    ] {
        let count = |keep| {
            told(&collect(&traces, &Options { keep, ..Options::default() }).finish())[0].matches(kept).count()
        };
        assert_eq!((count(vec![]), count(vec![reason])), (0, 1), "{reason:?}");
    }
}

#[test]
fn system_prompts_are_kept_once_each_wherever_they_are() {
    let traces = [
        trace(0, json!({"system": [{"type": "text", "text": "One"}], "prompt": "Q"}), json!("A")),
        trace(1, json!({"contents": "R", "config": {"system_instruction": "Two"}}), json!("B")),
        trace(
            2,
            json!([{"role": "system", "content": "One"}, {"role": "developer", "content": "Three"}, {"role": "user", "content": "S"}]),
            json!("C"),
        ),
    ];
    let kept = collect(&traces, &Options { include_system: true, ..Options::default() }).finish();
    assert_eq!(
        told(&kept),
        ["u:[system] One | u:Q | a:A | u:[system] Two | u:R | a:B | u:[developer] Three | u:S | a:C"]
    );
}

#[test]
fn a_failed_openclaw_turn_gives_its_question_once() {
    let turn = |n, output| {
        with(
            trace(n, json!({"prompt": format!("[Sat 2027-01-02 07:2{n} UTC] Hello")}), output),
            json!({"tags": ["openclaw"]}),
        )
    };
    let failed = json!({"output": "", "lastAssistant": {"role": "assistant", "content": [], "stopReason": "error", "errorMessage": "Bad request"}});
    assert_eq!(said(&[turn(0, failed), turn(1, json!({"output": "Hi"}))]), ["u:Hello | a:Hi"]);
}
