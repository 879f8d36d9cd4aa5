use std::path::Path;

use memferry_core::Result;
use memferry_core::bucket::{self, Bucket, Settings};
use memferry_core::net::Patience;
use memferry_core::ports::{Folder, Host, Output};
use memferry_core::monitor::Monitor;

use super::given;
use crate::environment::variable;
use crate::ports::{FileOutput, NeverEmpty};
use crate::signals;

#[derive(clap::Args)]
pub struct BucketArgs {
    /// The region of an obs://, cos:// or s3:// bucket
    #[arg(long, value_name = "NAME", help_heading = "Bucket")]
    region: Option<String>,

    /// The bucket's endpoint, if it is not the vendor's own
    #[arg(long, value_name = "URL", help_heading = "Bucket")]
    endpoint: Option<String>,
}

impl BucketArgs {
    pub fn connect(&self, url: &str, host: &Host, patience: Patience) -> Result<Bucket> {
        let (location, credentials) = bucket::from_environment(url, self.settings(), variable)?;
        Bucket::new(host.clone(), location, credentials, patience)
    }

    /// Has `fill` write a file at a path or a bucket URL, and leaves no parts in the bucket if it fails.
    pub async fn write<T>(
        &self,
        target: &Path,
        host: &Host,
        patience: Patience,
        monitor: &Monitor,
        fill: impl AsyncFnOnce(Box<dyn Output>) -> Result<T>,
    ) -> Result<T> {
        let Some(url) = target.to_str().filter(|url| bucket::is_url(url)) else {
            return fill(NeverEmpty::around(Box::new(FileOutput::create(target)?))).await;
        };
        let (location, credentials) = bucket::from_environment(url, self.settings(), variable)?;
        let (folder, name) = location.split_file();
        let folder = Bucket::new(host.clone(), folder, credentials, patience)?;
        let output = folder.create(name).await?;
        if let Some(warning) = folder.warning().await {
            monitor.warn(warning);
        }
        signals::while_untidy(async {
            let outcome = monitor.unless_cancelled(fill(NeverEmpty::around(output))).await;
            folder.discard_unfinished().await;
            outcome
        })
        .await
    }

    fn settings(&self) -> Settings {
        Settings { region: given(&self.region), endpoint: given(&self.endpoint) }
    }
}
