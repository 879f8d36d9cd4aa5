//! The flags that were typed. A variable is a standing default, but a flag is meant for this run, so it is
//! honoured or refused, and never ignored.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use memferry_core::{Result, Text, error, text};

/// Their long names, without the dashes.
pub struct Flags(Vec<String>);

impl Flags {
    /// Refuses a blank value: it is what an unset shell variable leaves, and would widen the command to everything.
    pub fn of(command: &Command, matches: &ArgMatches) -> Result<Self> {
        let mut typed = Vec::new();
        for argument in command.get_arguments() {
            let id = argument.get_id().as_str();
            let Some(name) = argument.get_long() else { continue };
            if !matches.ids().any(|given| given == id)
                || matches.value_source(id) != Some(ValueSource::CommandLine)
            {
                continue;
            }
            let mut values = matches.get_raw(id).into_iter().flatten();
            // The way to write under no task while MEMORY_CORE_TASK_ID is set.
            let may_be_blank = name == "task-id" && command.get_name() != "undo";
            if !may_be_blank && values.any(|value| value.to_string_lossy().trim().is_empty()) {
                return Err(error!(
                    Usage,
                    "--{name} has a blank value; fill it in, or leave the flag out.",
                    "--{name} 含有空白的值；请补全，或去掉该参数。"
                ));
            }
            typed.push(name.to_owned());
        }
        Ok(Self(typed))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|typed| typed == name)
    }

    pub fn check_for_traces(&self) -> Result<()> {
        self.refuse(
            &["strategy-type", "session-id", "failures", "skip-existing", "one-agent"],
            text!(
                "such flags are for memories, and this input holds none",
                "这类参数只适用于记忆，而输入中没有记忆"
            ),
        )?;
        if !self.has("user-from") {
            return Ok(());
        }
        self.refuse(
            &["user-id"],
            text!(
                "--user-from gives each person their own id, and --person chooses among them",
                "--user-from 会让每个人使用各自的 ID，筛选用户请用 --person"
            ),
        )
    }

    pub fn check_for_memories(&self) -> Result<()> {
        let choosing = ["search", "tag", "needs-a-look", "max-traces", "project"];
        let reading = ["include-system", "keep-secrets", "no-stitch", "keep"];
        let mapping = ["question-from", "answer-from", "thread-from"];
        self.check_without_opik()?;
        self.refuse(
            &[&choosing[..], &reading, &mapping].concat(),
            text!(
                "such flags are for traces, and memories are chosen with --person, --session-id, --strategy-type, --from and --until",
                "这类参数只适用于 Trace，筛选记忆请用 --person、--session-id、--strategy-type、--from 和 --until"
            ),
        )
    }

    pub fn check_without_opik(&self) -> Result<()> {
        self.refuse(
            &["opik-url", "workspace", "page-size"],
            text!("it is for Opik, and another source was given", "它只适用于 Opik，而本次指定了其他数据源"),
        )
    }

    /// For `import --out`.
    pub fn check_without_store(&self) -> Result<()> {
        let store = ["memory-url", "service-id", "team-id", "agent-id", "user-id", "task-id", "user-map"];
        let sessions = ["new-sessions", "max-session-messages", "large-session-strategy"];
        self.refuse(
            &[&store[..], &sessions].concat(),
            text!(
                "--out writes to no store, and takes filters such as --person",
                "--out 不会写入存储，筛选请用 --person 等参数"
            ),
        )
    }

    fn refuse(&self, names: &[&str], Text { en, zh }: Text) -> Result<()> {
        let Some(name) = names.iter().find(|name| self.has(name)) else { return Ok(()) };
        Err(error!(
            Usage,
            "--{name} would be ignored: {en}; leave it out.", "--{name} 不会生效：{zh}；请去掉该参数。"
        ))
    }
}
