use memferry_core::bucket::Settings;

use super::values::given;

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
    pub fn settings(&self) -> Settings {
        Settings { region: given(&self.region), endpoint: given(&self.endpoint) }
    }
}
