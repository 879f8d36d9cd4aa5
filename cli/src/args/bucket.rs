use std::path::Path;

use memferry_core::Result;
use memferry_core::bucket::{self, Bucket, Settings};
use memferry_core::net::Patience;
use memferry_core::ports::{Folder, Host, Output};

use super::given;
use crate::environment::variable;
use crate::ports::FileOutput;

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

    /// A file to write, at a path or a bucket URL.
    pub async fn create(&self, target: &Path, host: &Host, patience: Patience) -> Result<Box<dyn Output>> {
        let Some(url) = target.to_str().filter(|url| bucket::is_url(url)) else {
            return Ok(Box::new(FileOutput::create(target)?));
        };
        let (location, credentials) = bucket::from_environment(url, self.settings(), variable)?;
        let (folder, name) = location.split_file();
        Bucket::new(host.clone(), folder, credentials, patience)?.create(name).await
    }

    fn settings(&self) -> Settings {
        Settings { region: given(&self.region), endpoint: given(&self.endpoint) }
    }
}
