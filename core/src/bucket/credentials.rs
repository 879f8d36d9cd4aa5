//! The keys to a bucket, and where the command line finds them.

use serde::Deserialize;

use super::endpoint::{Settings, given};
use super::location::Location;
use super::provider::Provider;
use crate::{Result, Secret, error};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Credentials {
    pub access_key: Secret,
    pub secret_key: Secret,
    /// Empty unless the keys are temporary.
    pub session_token: Secret,
}

impl Credentials {
    pub(super) fn check(&self) -> Result<()> {
        if self.access_key.is_empty() || self.secret_key.is_empty() {
            return Err(error!(
                Auth,
                "The bucket needs an access key and a secret key; give both.",
                "访问存储桶需要 Access Key 和 Secret Key；请两个都提供。"
            ));
        }
        if !self.secrets().iter().all(|secret| secret.expose().bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(error!(
                Auth,
                "One of the bucket's keys holds a space, a line break or a character that no key has; copy it again.",
                "存储桶的某个密钥含有空格、换行或其他不该出现的字符；请重新复制。"
            ));
        }
        Ok(())
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.secrets().iter().fold(text.to_owned(), |text, secret| secret.redact(&text))
    }

    /// The token comes first because it may hold the access key.
    fn secrets(&self) -> [&Secret; 3] {
        [&self.session_token, &self.secret_key, &self.access_key]
    }
}

/// Fills in what `settings` leave out, and finds the keys, among the variables of the URL's own cloud.
/// Amazon's keys go to another cloud only when an endpoint is named, as is usual with S3 tools. Keys that have an
/// endpoint in the environment go to no other.
pub fn from_environment(
    url: &str,
    settings: Settings,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<(Location, Credentials)> {
    let read = |name: &str| variable(name).filter(|value| !value.trim().is_empty());
    let fill = |setting: &Option<String>, names: &[&str]| {
        given(setting).map(str::to_owned).or_else(|| names.iter().find_map(|name| read(name)))
    };
    let names = Provider::of_url(url).map_or(Provider::S3, |(provider, _)| provider).variables();
    let settings = Settings {
        region: fill(&settings.region, names.region),
        endpoint: fill(&settings.endpoint, names.endpoint),
    };
    let location = Location::parse(url, &settings)?;

    let borrowed = settings.endpoint.is_some().then(|| Provider::S3.variables());
    let found = [&names].into_iter().chain(&borrowed).find_map(|names| {
        names.keys.iter().find_map(|[access_key, secret_key, token]| {
            let credentials = Credentials {
                access_key: read(access_key)?.into(),
                secret_key: read(secret_key)?.into(),
                session_token: read(token).unwrap_or_default().into(),
            };
            Some((credentials, access_key, names.endpoint))
        })
    });
    let [access_key, secret_key, token] = names.keys[0];
    let (credentials, key_name, home_names) = found.ok_or_else(|| {
        error!(
            Auth,
            "There are no keys for {location}; set {access_key} and {secret_key}, and {token} if they are temporary.",
            "没有访问 {location} 的密钥；请设置 {access_key} 和 {secret_key}，临时密钥还需设置 {token}。"
        )
    })?;
    if let Some((home_name, home)) = home_names.iter().find_map(|name| Some((name, read(name)?))) {
        let home = Location::parse(url, &Settings { endpoint: Some(home), ..settings });
        if home.ok().and_then(|home| home.origin()) != location.origin() {
            return Err(error!(
                Usage,
                "{key_name} belongs to the server in {home_name}, and is sent to no other; set that variable and the keys together for {location}.",
                "{key_name} 属于 {home_name} 所指的服务器，不会发往别处；请为 {location} 同时设置该变量和密钥。"
            ));
        }
    }
    Ok((location, credentials))
}
