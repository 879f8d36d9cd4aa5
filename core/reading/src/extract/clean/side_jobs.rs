//! System prompts that give the model a job other than taking part in the chat.

use super::labels::has;
use super::search::{end_of_line, opens_with};

pub fn is_side_job(prompt: &str, harness: bool) -> bool {
    /// Claude Code opens every prompt with these, whatever the job.
    const BANNERS: [&str; 2] =
        ["x-anthropic-billing-header:", "You are Claude Code, Anthropic's official CLI for Claude.\n"];
    const JOBS: [&str; 4] = [
        "You are an agent for Claude Code",
        "You are a file search specialist for Claude Code",
        "Your task is to process Bash commands",
        "Extract any file paths that this command",
    ];
    let prompt = BANNERS.iter().fold(prompt.trim_start(), |prompt, banner| {
        if opens_with(prompt, &[banner]) { prompt[end_of_line(prompt, 0)..].trim_start() } else { prompt }
    });
    (harness && opens_with(prompt, &JOBS)) || asks_for_a_title(prompt, harness)
}

/// The title must be what is to be made, and of the chat: a bookseller's prompt has both words too.
fn asks_for_a_title(prompt: &str, harness: bool) -> bool {
    const ORDERS: &[&str] = &[
        "Create ",
        "Generate ",
        "Write ",
        "Summar",
        "Analyze ",
        "Please ",
        "Give ",
        "Suggest ",
        "请",
        "生成",
        "为",
        "根据",
    ];
    const MAKING: &str = "create generate write give suggest extract provide produce summarize summarise 生成 总结 概括 起 拟 取 提炼";
    const SERVING: &str = "help assist find search recommend customer customers 帮助 查找 推荐 顾客 客户";
    const OTHER_WORKS: &str = "book books novel job song film movie blog article articles essay video product \
        图书 书名 小说 文章 笔记 正文 视频 商品";
    const CHATS: &[&str] = &["conversation", "session", "this chat", "the chat", "对话", "会话"];
    let ordered = opens_with(prompt, ORDERS);
    if !ordered && !harness {
        return false;
    }
    let opening = &prompt[..prompt.floor_char_boundary(200)];
    let opening = &opening[..end_of_line(opening, 0)];
    if !ordered {
        return ["title generator", "generates titles", "generate a title"]
            .iter()
            .any(|job| opening.contains(job));
    }
    let Some((before, _)) = opening.split_once(" title").or_else(|| opening.split_once("标题")) else {
        return false;
    };
    let before = before.to_lowercase();
    let is_made = has(&before, MAKING)
        && !has(&before, SERVING)
        && !has(&before, OTHER_WORKS)
        && !before.ends_with([' ', '按'])
        && !before.ends_with(" by");
    // "Keep the conversation friendly" is about how to chat.
    let is_manner = |clause: &str| has(&clause.to_lowercase(), "keep throughout during 保持");
    let mut clauses = opening.split([',', '.', ';', '，', '。']);
    let is_of_chat =
        clauses.any(|clause| CHATS.iter().any(|chat| clause.contains(chat)) && !is_manner(clause));
    is_made && (is_of_chat || harness && has(opening, "concise short 简短"))
}
