//! Where in which bucket.

use leptos::prelude::*;
use memferry_core::Result;
use memferry_core::bucket::Settings;
use memferry_web_protocol::{BucketAddress, Service};

use super::{Keys, filled};
use crate::settings::Setting;
use crate::ui::field;

#[derive(Clone, Copy)]
pub struct BucketForm {
    url: Setting,
    region: Setting,
    endpoint: Setting,
    keys: Keys,
}

impl BucketForm {
    /// `name` is what the address is remembered under. The region and the endpoint are remembered for all.
    pub fn new(name: &str) -> Self {
        let setting = |name| Setting::new(name, None, "");
        let form = Self {
            url: Setting::new(&format!("{name}.url"), None, ""),
            region: setting("bucket.region"),
            endpoint: setting("bucket.endpoint"),
            keys: Keys::default(),
        };
        form.keys.keep_to(move || Service::Bucket(form.address()));
        form
    }

    fn address(self) -> BucketAddress {
        BucketAddress {
            url: self.url.get(),
            settings: Settings { region: filled(self.region.get()), endpoint: filled(self.endpoint.get()) },
        }
    }

    /// Hands the keys to the worker, and gives the address that they are for.
    pub async fn unlock(self) -> Result<BucketAddress> {
        let address = untrack(|| self.address());
        self.keys.send(Service::Bucket(address.clone())).await?;
        Ok(address)
    }

    pub fn show(self, url: &str, Settings { region, endpoint }: Settings) {
        self.url.value.set(url.to_owned());
        self.region.value.set(region.unwrap_or_default());
        self.endpoint.value.set(endpoint.unwrap_or_default());
    }

    pub fn remember(self) {
        [self.url, self.region, self.endpoint].into_iter().for_each(Setting::remember);
    }

    pub fn fields(self, label: String, example: &'static str) -> AnyView {
        let schemes = t!(
            "obs:// for Huawei OBS, cos:// for Tencent COS, or s3://.",
            "华为云 OBS 用 obs://，腾讯云 COS 用 cos://，S3 用 s3://。"
        );
        view! {
            {field(label, self.url.value).placeholder(example).hint(schemes).required().view()}
            <div class="fields">
                {field(t!("Region", "区域"), self.region.value).placeholder("cn-southwest-2").view()}
                {field(t!("Custom endpoint", "自定义终端节点"), self.endpoint.value)
                    .placeholder(t!("Optional", "选填"))
                    .view()}
            </div>
            {self.keys.bucket_fields()}
        }
        .into_any()
    }
}
