use std::path::PathBuf;

use clap::value_parser;
use memferry_core::job::{FileSpec, LangfuseSpec, OpikSpec, SourceSpec};
use memferry_core::sources::opik::Query;
use memferry_core::{Result, error};

use super::bucket::BucketArgs;
use super::values::{given, listed};
use crate::environment::{langfuse_url_name, variable};

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Files, folders, zips, bucket URLs, or - for standard input. With none, Opik or Langfuse is read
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

    /// Any link to a Langfuse project, session, trace or user [default, without an Opik link: LANGFUSE_BASE_URL]
    #[arg(long, value_name = "URL", help_heading = "Source")]
    langfuse_url: Option<String>,

    /// A project's name or UUID; repeated or comma-separated. For files that name no project, its id
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Source")]
    project: Vec<String>,

    /// Traces to ask Opik or Langfuse for at a time [default: the most that it gives]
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

    pub fn spec(&self) -> Result<SourceSpec> {
        let projects = self.projects();
        if !self.paths.is_empty() {
            let paths = self.paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
            return Ok(SourceSpec::Files(FileSpec { paths, projects, are_traces: false }));
        }
        let standing = || variable(langfuse_url_name()).filter(|_| given(&self.opik_url).is_none());
        if let Some(url) = given(&self.langfuse_url).or_else(standing) {
            return Ok(SourceSpec::Langfuse(LangfuseSpec { url, page_size: self.page_size }));
        }
        let url = given(&self.opik_url).ok_or_else(|| {
            error!(
                Usage,
                "There is nothing to read; give a file or folder, an Opik link with --opik-url or OPIK_URL, or a Langfuse link with --langfuse-url.",
                "没有可读取的内容；请指定文件或文件夹，用 --opik-url 或 OPIK_URL 提供 Opik 链接，或用 --langfuse-url 提供 Langfuse 链接。"
            )
        })?;
        Ok(SourceSpec::Opik(OpikSpec {
            url,
            workspace: given(&self.workspace),
            auth_scheme: variable("OPIK_AUTH_SCHEME"),
            query: Query {
                projects,
                max_traces: self.max_traces,
                page_size: self.page_size,
                ..Query::default()
            },
        }))
    }
}
