//! Keeps a store in step with its source: one cycle after another, through outages, until a person is needed.

mod quiet;
mod told;
mod trouble;
mod watcher;

use futures::FutureExt;

use self::trouble::Trouble;
use self::watcher::Watcher;
use super::contents::Kind;
use super::spec::{JobSpec, SourceSpec};
use super::steps::Job;
use crate::checkpoint::Outcomes;
use crate::source::Problem;
use crate::sync::Report;
use crate::time::Millis;
use crate::{Error, ErrorCode, Result, Setting, error};

/// After a cycle that outlasted its interval, so that whoever waits for the store gets a turn.
const SHORTEST_REST_MS: u64 = 500;

/// What one look at the source came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cycle {
    /// Counted from 1.
    pub number: u64,
    pub started_at: Millis,
    /// Conversations that have changed, and are left for a later cycle.
    pub waiting: usize,
    /// Of this cycle alone.
    pub outcomes: Outcomes,
    /// The first of the places that could not be read, unless an earlier cycle told of them.
    pub unreadable: Vec<Problem>,
    /// The task that it carried on, if it opened the store to write.
    pub task_id: Option<String>,
    /// If that went well.
    pub report: Option<Report>,
    pub error: Option<Error>,
    /// Otherwise that error may pass, and the next cycle tries again.
    pub ends_the_watch: bool,
}

pub(super) async fn run(
    job: &Job,
    interval_ms: u64,
    mut on_cycle: impl FnMut(&Cycle) -> Result<()>,
) -> Result<()> {
    let (clock, monitor) = (job.open.ports.clock(), &job.open.monitor);
    expect_watchable(&job.open.spec)?;
    let mut watcher = Watcher::new(&job.open, interval_ms);
    let mut trouble = Trouble::default();
    for number in 1.. {
        let mut cycle = Cycle { number, started_at: clock.now(), ..Cycle::default() };
        cycle.error = watcher.cycle(&mut cycle).await.err();
        let end = match &cycle.error {
            Some(error) if error.code == ErrorCode::Cancelled => Some(Ok(())),
            Some(error) => trouble.add(error, cycle.started_at).map(Err),
            None => {
                trouble = Trouble::none();
                None
            }
        };
        cycle.ends_the_watch = end.is_some();
        on_cycle(&cycle)?;
        if let Some(end) = end {
            return end;
        }
        let rest = interval_ms.saturating_sub(clock.now().abs_diff(cycle.started_at)).max(SHORTEST_REST_MS);
        if monitor.unless_cancelled(clock.sleep(rest).map(Ok)).await.and(monitor.proceed().await).is_err() {
            break;
        }
    }
    Ok(())
}

fn expect_watchable(spec: &JobSpec) -> Result<()> {
    if spec.writing.dry_run {
        return Err(error!(
            Usage,
            "A watch cannot be a dry run; try the job once as a dry run, and then watch.",
            "监视不能以演练方式运行；请先单独演练一次，再开始监视。"
        ));
    }
    let limits_opik = matches!(&spec.source, SourceSpec::Opik(opik) if opik.query.max_traces > 0);
    let once_only = [
        (Setting::MaxTraces, limits_opik || spec.reading.max_traces > 0),
        // It would bring back, unasked, whatever is taken back while the watch runs.
        (Setting::IncludeUndone, spec.writing.include_undone),
    ];
    if let Some((setting, _)) = once_only.into_iter().find(|(_, is_given)| *is_given) {
        return Err(error!(
            Usage,
            "{setting} is for a single import; run that first, and watch without it.",
            "{setting:#} 只适用于单次导入；请先单独运行，再去掉它开始监视。"
        ));
    }
    expect_traces(if let SourceSpec::Store(_) = spec.source { Kind::Records } else { Kind::Traces })
}

fn expect_traces(kind: Kind) -> Result<()> {
    if kind == Kind::Traces {
        return Ok(());
    }
    Err(error!(
        Usage,
        "Only conversations can be watched, and this source holds memories; import them once instead.",
        "只能监视对话，而该数据源中是记忆；请改为单次导入。"
    ))
}
