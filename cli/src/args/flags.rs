//! The flags that were typed. A variable is a standing default, but a flag is meant for this run, so it is
//! honoured or refused, and never ignored. The job refuses what it can see for itself; here is the rest.

use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use memferry_core::job::{JobSpec, Kind, Plan, SourceSpec};
use memferry_core::{Result, Text, error, text};

use super::config::Config;
use super::overlay::under_flags;

/// Flags that mean nothing without another. clap lets one pass if that other conflicts with a third that is given.
const NEEDS: [(&str, &[&str]); 2] = [
    ("user-from", &["user-map"]),
    ("source-url", &["source-service-id", "source-team-id", "source-agent-id", "with-conversations"]),
];

pub struct Flags {
    /// Their long names, without the dashes.
    typed: Vec<String>,
    config: Option<Config>,
}

impl Flags {
    /// Refuses a blank value: it is what an unset shell variable leaves, and would widen the command to everything.
    pub fn of(command: &Command, matches: &ArgMatches, config: Option<Config>) -> Result<Self> {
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
        let flags = Self { typed, config };
        let takes = |name| command.get_arguments().any(|argument| argument.get_long() == Some(name));
        for (needed, names) in
            NEEDS.into_iter().filter(|(needed, _)| takes(*needed) && !flags.has_or_job_has(needed))
        {
            flags.refuse(names, text!("it needs --{needed}", "它需要与 --{needed} 一起使用"))?;
        }
        Ok(flags)
    }

    pub fn has(&self, name: &str) -> bool {
        self.typed.iter().any(|typed| typed == name)
    }

    fn has_or_job_has(&self, name: &str) -> bool {
        self.has(name)
            || name == "user-from"
                && !self.has("one-user")
                && self.config.as_ref().is_some_and(Config::separates_people)
    }

    /// The job that these flags ask for, on top of the saved one if there is one.
    pub fn over_saved_job(&self, typed: JobSpec) -> JobSpec {
        match self.config.as_ref().and_then(|config| config.job.as_ref()) {
            Some(job) => under_flags(job, typed, self),
            None => typed,
        }
    }

    /// For a command that has no flag for it. Without a saved job, no file.
    pub fn saved_state_file(&self) -> PathBuf {
        self.config.as_ref().map(|config| config.state_file.clone()).unwrap_or_default()
    }

    /// The saved job, and its id map.
    pub fn job_files(&self) -> impl Iterator<Item = &Path> {
        self.config.iter().flat_map(|config| &config.files).map(PathBuf::as_path)
    }

    pub fn check_source(&self, source: &SourceSpec) -> Result<()> {
        let opik_only: &[&str] = match source {
            SourceSpec::Langfuse(_) => {
                self.refuse(
                    &["project"],
                    text!("Langfuse's keys pick the project", "Langfuse 的项目由密钥决定"),
                )?;
                &["opik-url", "workspace"]
            }
            SourceSpec::Opik(_) => &[],
            _ => {
                self.refuse(&["langfuse-url"], text!("another source was given", "本次指定了其他数据源"))?;
                &["opik-url", "workspace", "page-size"]
            }
        };
        self.refuse(
            opik_only,
            text!("it is for Opik, and another source was given", "它只适用于 Opik，而本次指定了其他数据源"),
        )
    }

    pub fn check_kind(&self, kind: Kind) -> Result<()> {
        if kind == Kind::Records {
            return self.refuse(
                &["replace"],
                text!(
                    "it is for traces, and doubled memories go when the import that wrote them is undone",
                    "它只适用于 Trace，重复的记忆可通过撤销写入它们的导入来去除"
                ),
            );
        }
        self.refuse(
            &["failures"],
            text!("it is for memories, and this input holds none", "它只适用于记忆，而输入中没有记忆"),
        )?;
        if !self.has_or_job_has("user-from") {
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

    pub fn check_plan(&self, plan: &Plan) -> Result<()> {
        if self.has("user-id") { plan.expect_user_honoured() } else { Ok(()) }
    }

    pub fn check_snapshot(&self) -> Result<()> {
        let taken = ["to", "dry-run", "json", "region", "endpoint", "timeout-ms", "retries", "max-wait-ms"];
        let others: Vec<_> =
            self.typed.iter().map(String::as_str).filter(|name| !taken.contains(name)).collect();
        self.refuse(
            &others,
            text!("a snapshot is restored whole, into a folder", "快照只能整体恢复到文件夹中"),
        )
    }

    /// For `forget --list` and `--lift`.
    pub fn check_forgotten_people(&self) -> Result<()> {
        self.refuse(
            &["memory-url", "service-id", "team-id", "agent-id"],
            text!(
                "a record keeps its person out of every store that the state file is used with",
                "一条记录对使用该状态文件的所有存储都有效"
            ),
        )
    }

    /// For `import --out`.
    pub fn check_without_store(&self) -> Result<()> {
        let store = ["memory-url", "service-id", "team-id", "agent-id", "user-id", "task-id"];
        let people = ["user-map", "shared-profile"];
        let sessions = ["new-sessions", "max-session-messages", "large-session-strategy"];
        self.refuse(
            &[&store[..], &people, &sessions].concat(),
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
