use std::path::{Path, PathBuf};
use std::rc::Rc;

use clap::value_parser;
use memferry_core::bucket;
use memferry_core::net::Patience;
use memferry_core::ports::{Host, Input};
use memferry_core::preview::{Query, Source};
use memferry_core::source::opik::{Client, Link, Settings};
use memferry_core::{Result, error};

use super::{BucketArgs, given, listed};
use crate::environment::{key_for, variable};
use crate::ports::{keep_apart, open_path};

pub enum Source {
    Files(Files),
    Opik(Box<Opik>),
}

impl Source {
    pub fn as_dyn(&self) -> &dyn sources::Source {
        match self {
            Self::Files(files) => files,
            Self::Opik(opik) => &**opik,
        }
    }
}

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Files, folders, bucket URLs, or - for standard input. With none, Opik is read
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Any link to an Opik page, or its API address
    #[arg(long, env = "OPIK_URL", hide_env_values = true, value_name = "URL", help_heading = "Source")]
    opik_url: Option<String>,

    /// The Opik workspace, if it is not the link's
    #[arg(
        long,
        env = "OPIK_WORKSPACE",
        hide_env_values = true,
        value_name = "NAME",
        help_heading = "Source"
    )]
    workspace: Option<String>,

    /// A project's name or UUID; repeated or comma-separated. For files that name no project, its id
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Source")]
    project: Vec<String>,

    /// Traces to ask Opik for at a time [default: 2000, the most that it gives]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = "Source")]
    page_size: Option<u32>,

    /// Only the oldest N traces; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Source")]
    pub max_traces: u64,

    #[command(flatten)]
    pub bucket: BucketArgs,
}

impl SourceArgs {
    pub fn projects(&self) -> Vec<String> {
        listed(&self.project)
    }

    /// What the task list calls it.
    pub fn label(&self, source: &Source) -> String {
        match source {
            Source::Files(_) => {
                self.paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
            }
            Source::Opik(_) => source.as_dyn().label(),
        }
    }

    /// Refuses to write a result over one of the files that it is made from.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        keep_apart(output, self.paths.iter().map(PathBuf::as_path))
    }

    pub async fn open(&self, host: &Host, patience: Patience) -> Result<Source> {
        if !self.paths.is_empty() {
            return self.inputs(host, patience).await.map(Files).map(Source::Files);
        }
        let url = given(&self.opik_url).ok_or_else(|| {
            error!(
                Usage,
                "There is nothing to read; give a file or folder, or an Opik link with --opik-url or OPIK_URL.",
                "没有可读取的内容；请指定文件或文件夹，或用 --opik-url 或 OPIK_URL 提供 Opik 链接。"
            )
        })?;
        let origin_of = |link: &str| Link::parse(link).ok().map(|link| link.origin);
        let api_key = key_for(&url, "OPIK_API_KEY", "OPIK_URL", origin_of)?;
        let settings = Settings {
            url,
            workspace: given(&self.workspace),
            api_key,
            auth_scheme: variable("OPIK_AUTH_SCHEME"),
            patience,
        };
        let query = Query {
            projects: self.projects(),
            max_traces: self.max_traces,
            page_size: self.page_size,
            ..Query::default()
        };
        Ok(Source::Opik(Box::new(Opik::new(Client::connect(host.clone(), settings).await?, query))))
    }

    async fn inputs(&self, host: &Host, patience: Patience) -> Result<Vec<Rc<dyn Input>>> {
        let mut inputs: Vec<Rc<dyn Input>> = Vec::new();
        for path in &self.paths {
            match path.to_str() {
                Some(url) if bucket::is_url(url) => {
                    inputs.push(Rc::new(self.bucket.connect(url, host, patience)?.open().await?));
                }
                Some(url) if url.starts_with("http://") || url.starts_with("https://") => {
                    return Err(error!(
                        Usage,
                        "A link is not a path; give an Opik link with --opik-url.",
                        "链接不是路径；请用 --opik-url 提供 Opik 链接。"
                    ));
                }
                _ => inputs.extend(open_path(path)?),
            }
        }
        Ok(inputs)
    }
}
