//! Huawei OBS, Tencent COS and S3, through the part of the S3 protocol that all three take.
//!
//! A [`Location`] says where, [`Credentials`] say who, and a [`Bucket`] joins them: it opens the object at
//! its location as an [`Input`](crate::ports::Input), or serves as a [`Folder`] under that prefix.

mod agentarts;
mod client;
mod credentials;
mod download;
mod endpoint;
mod listing;
mod location;
mod provider;
mod refusal;
mod sign;
mod upload;

use std::rc::Rc;

use async_trait::async_trait;

use self::client::{Call, Client};
pub use self::credentials::{Credentials, from_environment};
pub use self::download::Object;
pub use self::endpoint::Settings;
pub use self::location::{Location, is_url};
use self::provider::Provider;
pub use self::refusal::cors_rule;
use self::upload::{Abandoned, Upload};
use crate::net::Patience;
use crate::ports::{Folder, Host, Input, Output};
use crate::{Result, Text, error};

/// Clones share their list of abandoned uploads.
#[derive(Clone)]
pub struct Bucket {
    client: Rc<Client>,
    abandoned: Abandoned,
}

impl Bucket {
    /// Makes no request yet.
    pub fn new(host: Host, location: Location, credentials: Credentials, patience: Patience) -> Result<Self> {
        credentials.check()?;
        let client = Rc::new(Client::new(host, location, credentials, patience));
        Ok(Self { client, abandoned: Abandoned::default() })
    }

    /// Names the page that makes the calls, for the CORS rule to show if the browser blocks them.
    pub fn called_from(mut self, origin: &str) -> Self {
        origin.clone_into(&mut Rc::make_mut(&mut self.client).origin);
        self
    }

    pub fn location(&self) -> &Location {
        &self.client.location
    }

    pub async fn open(&self) -> Result<Object> {
        Ok(Object::open(&self.client, self.location().clone().into_file()?).await?)
    }

    /// The object at its location or, if that is a prefix, the objects below it.
    pub async fn open_all(&self) -> Result<Vec<Rc<dyn Input>>> {
        let (location, mut absent) = (self.location(), None);
        if !location.split_file().1.is_empty() {
            match Object::open(&self.client, location.clone()).await {
                Ok(object) => return Ok(vec![Rc::new(object)]),
                Err(failure) if failure.code == "NoSuchKey" => absent = Some(failure.error),
                Err(failure) => return Err(failure.into()),
            }
        }
        match (listing::objects(&self.client).await, absent) {
            (Ok(objects), _) if !objects.is_empty() => {
                Ok(objects.into_iter().map(|object| Rc::new(object) as _).collect())
            }
            (_, Some(error)) | (Err(error), None) => Err(error),
            (Ok(_), None) => Err(error!(
                NotFound,
                "The folder {location} holds no files; check the path, which is case-sensitive.",
                "目录 {location} 中没有文件；请检查路径（区分大小写）。"
            )),
        }
    }

    /// Opens a file in the same folder, if it is there.
    pub async fn open_sibling(&self, name: &str) -> Result<Option<Object>> {
        match Object::open(&self.client, self.location().split_file().0.join(name)?).await {
            Ok(object) => Ok(Some(object)),
            // To a caller who may not list the bucket, a missing object is a forbidden one.
            Err(failure) if matches!(failure.code.as_str(), "NoSuchKey" | "AccessDenied") => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }

    /// An `obs://` file is one that AgentArts may be asked to import.
    fn is_for_agentarts(&self) -> bool {
        self.location().provider == Provider::Obs
    }
}

#[async_trait(?Send)]
impl Folder for Bucket {
    async fn create(&self, name: &str) -> Result<Box<dyn Output>> {
        let file = self.location().join(name)?.into_file()?;
        if self.is_for_agentarts() {
            agentarts::check_path(&file)?;
        }
        Ok(Box::new(Upload::new(self.client.clone(), file, self.abandoned.clone())))
    }

    async fn open(&self, name: &str) -> Result<Option<Rc<dyn Input>>> {
        match Object::open(&self.client, self.location().join(name)?).await {
            Ok(object) => Ok(Some(Rc::new(object))),
            Err(failure) if failure.code == "NoSuchKey" => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }

    async fn remove(&self, name: &str) -> Result<()> {
        let file = self.location().join(name)?.into_file()?;
        match self.client.send(&Call::new("DELETE", &file)).await {
            // Keys that may only write can still empty it.
            Err(failure) if failure.code == "AccessDenied" => {
                self.create(name).await?.finish().await.map(drop)
            }
            Err(failure) if failure.code != "NoSuchKey" => Err(failure.into()),
            _ => Ok(()),
        }
    }

    async fn warning(&self) -> Option<Text> {
        if self.is_for_agentarts() { agentarts::multi_az_warning(&self.client).await } else { None }
    }

    async fn discard_unfinished(&self) {
        self.abandoned.abort_all(&self.client).await;
    }
}
