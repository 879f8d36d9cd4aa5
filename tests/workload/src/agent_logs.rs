//! A folder of a coding agent's session logs. As in real ones, most bytes are files and output that tools returned.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::Truth;
use crate::prose::{Prose, instant};

/// 2026-01-01.
const OLDEST: i64 = 1_767_225_600_000;

#[derive(Clone, Copy)]
pub enum Agent {
    ClaudeCode,
    Codex,
}

/// One turn is about 30 KB.
pub fn write(agent: Agent, turns: usize, prose: &mut Prose, folder: &Path) -> io::Result<Truth> {
    fs::create_dir(folder)?;
    let (mut truth, mut left, mut now) = (Truth::default(), turns, OLDEST);
    while left > 0 {
        let turns = prose.rng.usize(1..80).min(left);
        left -= turns;
        prose.next_speaker();
        let id = prose.uuid_at(now);
        let name = match agent {
            Agent::ClaudeCode => format!("{id}.jsonl"),
            Agent::Codex => format!("rollout-2026-01-01T00-00-00-{id}.jsonl"),
        };
        let out = BufWriter::with_capacity(1 << 20, File::create(folder.join(name))?);
        let mut log = Log { prose, out, id, parent: "null".into(), now, truth: &mut truth };
        if let Agent::Codex = agent {
            log.codex_header()?;
        }
        for _ in 0..turns {
            match agent {
                Agent::ClaudeCode => log.claude_code_turn()?,
                Agent::Codex => log.codex_turn()?,
            }
        }
        log.out.flush()?;
        let bytes = log.out.get_ref().metadata()?.len();
        now = log.now;
        truth.bytes += bytes;
        truth.conversations += 1;
    }
    Ok(truth)
}

struct Log<'a> {
    prose: &'a mut Prose,
    out: BufWriter<File>,
    id: String,
    /// As JSON.
    parent: String,
    now: i64,
    truth: &'a mut Truth,
}

impl Log<'_> {
    fn time(&mut self) -> String {
        self.now += self.prose.rng.i64(200..9000);
        instant(self.now)
    }

    fn speech(&mut self, bytes: std::ops::Range<usize>) -> String {
        self.truth.messages += 1;
        self.prose.text(bytes)
    }

    /// Numbered lines of source code, with its many escapes.
    fn listing(&mut self) -> String {
        let most = if self.prose.rng.u8(..8) == 0 { 300 } else { 50 };
        let lines = (1..self.prose.rng.usize(2..most)).map(|line| {
            format!(r#"{line:>6}\t    log(\"{}\", {{ line: [{line}] }});\n"#, self.prose.text(4..30))
        });
        lines.collect()
    }

    fn claude_code_turn(&mut self) -> io::Result<()> {
        let question = self.speech(20..400);
        self.claude_code_line("user", &format!(r#""message":{{"role":"user","content":"{question}"}}"#))?;
        for _ in 0..self.prose.rng.usize(..8) {
            let (reply, call) = (self.prose.uuid(), self.prose.uuid());
            let thought = self.prose.text(50..600);
            self.claude_code_reply(
                &reply,
                &format!(r#""type":"thinking","thinking":"{thought}","signature":"{call}""#),
            )?;
            if self.prose.rng.u8(..3) == 0 {
                let text = self.speech(30..160);
                self.claude_code_reply(&reply, &format!(r#""type":"text","text":"{text}""#))?;
            }
            let input = r#""input":{"file_path":"/home/user/shop/src/orders.ts"}"#;
            self.claude_code_reply(
                &reply,
                &format!(r#""type":"tool_use","id":"toolu_{call}","name":"Read",{input}"#),
            )?;
            let listing = self.listing();
            self.claude_code_line(
                "user",
                &format!(
                    r#""message":{{"role":"user","content":[{{"tool_use_id":"toolu_{call}","type":"tool_result","content":"{listing}"}}]}},"toolUseResult":{{"type":"text","file":{{"filePath":"/home/user/shop/src/orders.ts","content":"{listing}","startLine":1}}}}"#
                ),
            )?;
        }
        let (reply, text) = (self.prose.uuid(), self.speech(100..1400));
        self.claude_code_reply(&reply, &format!(r#""type":"text","text":"{text}""#))
    }

    fn claude_code_reply(&mut self, id: &str, block: &str) -> io::Result<()> {
        self.claude_code_line(
            "assistant",
            &format!(
                r#""message":{{"model":"claude-opus-4-6","id":"msg_{id}","type":"message","role":"assistant","content":[{{{block}}}],"stop_reason":null,"stop_sequence":null,"usage":{{"input_tokens":9,"cache_creation_input_tokens":412,"cache_read_input_tokens":18230,"output_tokens":85,"service_tier":"standard"}}}},"requestId":"req_{id}""#
            ),
        )
    }

    fn claude_code_line(&mut self, kind: &str, body: &str) -> io::Result<()> {
        let (uuid, time) = (self.prose.uuid(), self.time());
        let (id, parent) = (&self.id, std::mem::replace(&mut self.parent, format!(r#""{uuid}""#)));
        self.truth.records += 1;
        writeln!(
            self.out,
            r#"{{"parentUuid":{parent},"isSidechain":false,"userType":"external","cwd":"/home/user/shop","sessionId":"{id}","version":"2.1.42","gitBranch":"main","type":"{kind}",{body},"uuid":"{uuid}","timestamp":"{time}"}}"#
        )
    }

    fn codex_header(&mut self) -> io::Result<()> {
        let (time, rules) = (self.time(), self.prose.text(8000..12_000));
        let id = &self.id;
        let header = format!(
            r#""id":"{id}","timestamp":"{time}","cwd":"/home/user/shop","originator":"codex-tui","cli_version":"0.123.0","source":"cli","base_instructions":{{"text":"{rules}"}}"#
        );
        self.codex_line("session_meta", &header)
    }

    fn codex_turn(&mut self) -> io::Result<()> {
        let (turn, question) = (self.prose.uuid(), self.speech(20..400));
        self.codex_line("event_msg", &format!(r#""type":"task_started","turn_id":"{turn}""#))?;
        self.codex_line(
            "turn_context",
            &format!(r#""turn_id":"{turn}","cwd":"/home/user/shop","model":"gpt-5.4""#),
        )?;
        self.codex_item("user", "input_text", &question)?;
        self.codex_line(
            "event_msg",
            &format!(r#""type":"user_message","message":"{question}","images":[]"#),
        )?;
        for _ in 0..self.prose.rng.usize(..8) {
            let call = self.prose.uuid();
            let sealed = call.repeat(self.prose.rng.usize(10..40));
            self.codex_line(
                "response_item",
                &format!(r#""type":"reasoning","summary":[],"encrypted_content":"{sealed}""#),
            )?;
            if self.prose.rng.u8(..3) == 0 {
                self.codex_reply("commentary", 30..160)?;
            }
            let arguments = r#""arguments":"{\"cmd\":\"cat -n src/orders.ts\"}""#;
            self.codex_line(
                "response_item",
                &format!(r#""type":"function_call","name":"exec_command",{arguments},"call_id":"{call}""#),
            )?;
            let listing = self.listing();
            self.codex_line("event_msg", &format!(r#""type":"exec_command_end","call_id":"{call}","aggregated_output":"{listing}","exit_code":0"#))?;
            self.codex_line(
                "response_item",
                &format!(r#""type":"function_call_output","call_id":"{call}","output":"{listing}""#),
            )?;
            self.codex_line("event_msg", r#""type":"token_count","info":{"total_token_usage":{"input_tokens":18230,"cached_input_tokens":17000,"output_tokens":85}}"#)?;
        }
        let text = self.codex_reply("final_answer", 100..1400)?;
        self.codex_line(
            "event_msg",
            &format!(r#""type":"task_complete","turn_id":"{turn}","last_agent_message":"{text}""#),
        )
    }

    fn codex_reply(&mut self, phase: &str, bytes: std::ops::Range<usize>) -> io::Result<String> {
        let text = self.speech(bytes);
        self.codex_line(
            "event_msg",
            &format!(r#""type":"agent_message","message":"{text}","phase":"{phase}""#),
        )?;
        self.codex_item("assistant", "output_text", &text)?;
        Ok(text)
    }

    fn codex_item(&mut self, role: &str, part: &str, text: &str) -> io::Result<()> {
        let item =
            format!(r#""type":"message","role":"{role}","content":[{{"type":"{part}","text":"{text}"}}]"#);
        self.codex_line("response_item", &item)
    }

    fn codex_line(&mut self, kind: &str, payload: &str) -> io::Result<()> {
        let time = self.time();
        self.truth.records += 1;
        writeln!(self.out, r#"{{"timestamp":"{time}","type":"{kind}","payload":{{{payload}}}}}"#)
    }
}
