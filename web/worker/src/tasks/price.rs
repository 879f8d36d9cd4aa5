//! What an import would cost, by dry runs against its destination.

use memferry_core::Result;
use memferry_core::job::Contents;
use memferry_web_protocol::{Import, Price, Work};

use super::submission::Submission;
use crate::app::App;

pub async fn price_import(app: &App, import: Import) -> Result<Price> {
    let monitor = app.works.begin(Work::Price);
    let (submission, contents) =
        Submission::of_preview(&*app.preview.get()?, Import { max_model_calls: None, ..import })?;
    let dry_run = async |pack| {
        let mut submission = submission.clone();
        (submission.spec.writing.dry_run, submission.spec.writing.pack) = (true, pack);
        let job = submission.job(&app.ports, &monitor);
        monitor.unless_cancelled(job.import(&contents, job.task(&contents).await?)).await
    };
    let report = dry_run(false).await?;
    let (plain, mut packed) = (report.extraction.cost, None);
    if matches!(contents, Contents::Traces(_)) && plain.model_calls > 0 {
        packed =
            Some(dry_run(true).await?.extraction.cost).filter(|cost| cost.model_calls < plain.model_calls);
    }
    Ok(Price { already_there: report.outcomes.already_there, plain, packed })
}
