//! Reading traces, which `preview`, `import` and `verify` all begin with.

use memferry_core::conversation::{Filter, Options};
use memferry_core::ports::Host;
use memferry_core::source::Problems;
use memferry_core::sources::{self, Cursor, Loaded};
use memferry_core::monitor::Monitor;
use memferry_core::{Result, error, text};

use super::memories::MemoryArgs;
use crate::args::{FilterArgs, Flags, PatienceArgs, ReadingArgs, Source, SourceArgs};
use crate::console::Console;

#[derive(clap::Args)]
pub struct ReadArgs {
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub filters: FilterArgs,
    #[command(flatten)]
    pub memories: MemoryArgs,
    #[command(flatten)]
    pub network: PatienceArgs,
}

impl ReadArgs {
    pub async fn open(&self, flags: &Flags, host: &Host, monitor: &Monitor) -> Result<Source> {
        if !self.source.paths.is_empty() {
            flags.check_without_opik()?;
        }
        monitor.unless_cancelled(self.source.open(host, self.network.patience())).await
    }
}

/// The conversations that the filters choose. Warnings and unreadable lines are shown here.
pub async fn load(
    args: &ReadArgs,
    source: &Source,
    since: Option<&Cursor>,
    console: &Console,
    monitor: &Monitor,
) -> Result<Loaded> {
    // Opik has chosen the projects already.
    let projects = if matches!(source, Source::Files(_)) { args.source.projects() } else { Vec::new() };
    let project_id = projects.first().filter(|_| projects.len() == 1).cloned();
    let max_traces = if matches!(source, Source::Files(_)) { args.source.max_traces } else { 0 };
    let options = Options { project_id, max_traces, ..args.reading.options() };
    let mut loaded = sources::load(source.as_dyn(), &options, since, monitor, None).await?;
    console.clear_progress();
    console.learn_projects(&loaded.preview.projects);

    let problems = loaded.problems.listed.iter().map(|problem| &problem.message);
    loaded.warnings.iter().chain(problems).for_each(|warning| console.warn(warning));
    for name in &projects {
        if loaded.preview.select(&Filter { projects: vec![name.clone()], ..Filter::default() }).is_empty() {
            return Err(error!(
                NotFound,
                "These files hold no conversation of project {name}; give the project's UUID, or leave --project out.",
                "这些文件中没有项目 {name} 的对话；请填写项目的 UUID，或去掉 --project。"
            ));
        }
    }
    let filter = Filter { projects, ..args.filters.filter() };
    if filter != Filter::default() {
        loaded.preview.retain(&filter);
    }
    let conversations = &loaded.preview.conversations;
    for user in filter.people.iter().filter(|user| !conversations.iter().any(|one| one.people.contains(user)))
    {
        console.warn(&text!(
            "No conversation was found for user {user}; check the spelling and the other filters.",
            "没有找到用户 {user} 的任何对话；请检查拼写和其他筛选条件。"
        ));
    }
    Ok(loaded)
}

/// A command that had to pass over part of its input has not done all that it was asked.
pub fn require_all_read(problems: &Problems) -> Result<()> {
    let count = problems.count;
    if count == 0 {
        return Ok(());
    }
    Err(error!(
        BadInput,
        "The input could not be read in {count} place(s), named above, and the rest was used; mend them and run this again.",
        "输入中有 {count} 处无法读取（见上文），其余部分已处理；请修正后重新运行。"
    ))
}
