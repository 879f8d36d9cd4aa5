use memferry_core::Result;
use memferry_core::bucket::{self, Bucket, Settings};
use memferry_core::net::Patience;
use memferry_core::ports::Host;

use super::given;
use crate::environment::variable;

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
        let settings = Settings { region: given(&self.region), endpoint: given(&self.endpoint) };
        let (location, credentials) = bucket::from_environment(url, settings, variable)?;
        Bucket::new(host.clone(), location, credentials, patience)
    }
}
