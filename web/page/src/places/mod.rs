//! The forms for the places that data comes from and goes to. Addresses are remembered; keys are not.

mod bucket;
mod embeddings;
mod opik;
mod store;

use leptos::prelude::*;
use memferry_core::Result;
use memferry_web_protocol::{Key, Service, SetKey};

pub use bucket::BucketForm;
pub use embeddings::EmbeddingsForm;
pub use opik::OpikForm;
pub use store::{Store, StoreForm, one_id_only, scope_name, shared_scope_name, store_name, team_name};

use crate::ui::{self, field};
use crate::worker;

/// What a person types to be let in to a service. It stays in memory.
#[derive(Clone, Copy, Default)]
pub struct Keys {
    key: RwSignal<String>,
    access_key: RwSignal<String>,
    session_token: RwSignal<String>,
}

impl Keys {
    /// Empties the fields whenever the form's address moves to another origin, since a key belongs to one.
    fn keep_to(self, service: impl Fn() -> Service + 'static) {
        let mut origin = untrack(&service).origin();
        ui::effect(move || {
            if std::mem::replace(&mut origin, service().origin()) != origin {
                [self.key, self.access_key, self.session_token]
                    .iter()
                    .for_each(|typed| typed.set(String::new()));
            }
        });
    }

    pub fn send(self, service: Service) -> impl Future<Output = Result<()>> {
        let [key, access_key, session_token] =
            [self.key, self.access_key, self.session_token].map(|typed| Key(typed.get_untracked()));
        worker::call(SetKey { service, key, access_key, session_token })
    }

    /// The fields that this kind of service needs.
    pub fn fields(self, service: &Service) -> AnyView {
        match service {
            Service::Bucket(_) => self.bucket_fields(),
            Service::Langfuse(_) => self.langfuse_fields(false),
            Service::Opik(_) | Service::MemoryCore(_) | Service::Embeddings(_) => self.api_key_field(false),
        }
    }

    fn api_key_field(self, relay_has_one: bool) -> AnyView {
        field(t!("API key", "API 密钥"), self.key).kind("password").hint(key_hint(relay_has_one)).view()
    }

    fn langfuse_fields(self, relay_has_them: bool) -> AnyView {
        view! {
            {field(t!("Public key", "公钥"), self.access_key).placeholder("pk-lf-…").view()}
            {field(t!("Secret key", "私钥"), self.key)
                .kind("password")
                .placeholder("sk-lf-…")
                .hint(key_hint(relay_has_them))
                .view()}
        }
        .into_any()
    }

    fn bucket_fields(self) -> AnyView {
        view! {
            <div class="fields">
                {field(t!("Access key", "访问密钥 ID（AK）"), self.access_key)
                    .kind("password")
                    .required()
                    .view()}
                {field(t!("Secret key", "私有访问密钥（SK）"), self.key).kind("password").required().view()}
            </div>
            {field(t!("Session token, for temporary keys", "安全令牌（仅临时密钥需要）"), self.session_token)
                .kind("password")
                .hint(never_stored())
                .view()}
        }
        .into_any()
    }
}

fn key_hint(relay_has_one: bool) -> String {
    if !relay_has_one {
        return never_stored();
    }
    t!(
        "Leave it empty to use the key that memferry serve was started with.",
        "留空则使用启动 memferry serve 时提供的密钥。"
    )
}

fn never_stored() -> String {
    t!("Keys stay in this tab, and are never stored.", "密钥只留在当前标签页中，不会被保存。")
}

fn filled(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}
