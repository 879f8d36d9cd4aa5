//! Where Opik is, or Langfuse, whose link goes in the same field.

use leptos::prelude::*;
use memferry_core::job::{LangfuseSpec, OpikSpec};
use memferry_core::sources::langfuse::Link;
use memferry_web_protocol::{RelayConfig, Service};

use super::{Keys, filled};
use crate::settings::{self, Setting};
use crate::ui::{self, disclosure, field};

#[derive(Clone, Copy)]
pub struct OpikForm {
    link: RwSignal<String>,
    workspace: Setting,
    auth_scheme: Setting,
    pub keys: Keys,
    relay_has_key: bool,
    /// The origin that the relay or a saved job gave for Langfuse, which a bare address does not show to be one.
    known_langfuse: RwSignal<Option<String>>,
    relay_has_langfuse_keys: bool,
}

impl OpikForm {
    pub fn new(relay: &RelayConfig) -> Self {
        let form = Self {
            link: RwSignal::new(
                relay
                    .opik_url
                    .clone()
                    .or(relay.langfuse_url.clone())
                    .or_else(|| settings::load("opik.link"))
                    .unwrap_or_default(),
            ),
            workspace: Setting::new("opik.workspace", relay.workspace.as_deref(), ""),
            auth_scheme: Setting::new("opik.auth-scheme", None, ""),
            keys: Keys::default(),
            relay_has_key: relay.opik_key,
            known_langfuse: RwSignal::new(relay.langfuse_url.as_deref().and_then(Link::origin_of)),
            relay_has_langfuse_keys: relay.langfuse_key,
        };
        form.keys.keep_to(move || Service::Opik(form.address()));
        form
    }

    pub fn address(self) -> OpikSpec {
        OpikSpec {
            url: self.link.get().trim().to_owned(),
            workspace: filled(self.workspace.get()),
            auth_scheme: filled(self.auth_scheme.get()),
            ..OpikSpec::default()
        }
    }

    pub fn show(self, opik: &OpikSpec) {
        self.link.set(opik.url.clone());
        self.workspace.value.set(opik.workspace.clone().unwrap_or_default());
        self.auth_scheme.value.set(opik.auth_scheme.clone().unwrap_or_default());
    }

    /// For a link that is known to be Langfuse's.
    pub fn show_langfuse(self, spec: &LangfuseSpec) {
        self.link.set(spec.url.clone());
        self.known_langfuse.set(Link::origin_of(&spec.url));
    }

    /// None unless the link is Langfuse's.
    pub fn langfuse(self) -> Option<LangfuseSpec> {
        let url = self.link.get().trim().to_owned();
        let link = Link::parse(&url).ok()?;
        (link.is_certain || self.known_langfuse.get() == Some(link.origin))
            .then_some(LangfuseSpec { url, page_size: None })
    }

    /// They appear once the link is Langfuse's.
    pub fn langfuse_keys(self) -> AnyView {
        ui::when(
            move || self.langfuse().is_some(),
            move || self.keys.langfuse_fields(self.relay_has_langfuse_keys),
        )
    }

    pub fn remember(self) {
        // A pasted link may carry anything after its path, a key included.
        settings::save(
            "opik.link",
            self.link.get_untracked().trim().split(['?', '#']).next().unwrap_or_default(),
        );
        self.workspace.remember();
        self.auth_scheme.remember();
    }

    pub fn link_field(self) -> AnyView {
        field(t!("Opik link, or Langfuse link", "Opik 链接或 Langfuse 链接"), self.link)
            .placeholder("http://localhost:5173")
            .required()
            .view()
    }

    pub fn fields(self) -> AnyView {
        let rare = view! {
            <div class="fields">
                {field(t!("Workspace", "工作区"), self.workspace.value)
                    .placeholder(t!("From the link", "取自链接"))
                    .view()}
                {field(t!("Authorization scheme", "认证方案"), self.auth_scheme.value)
                    .hint(t!("Such as Bearer, for a proxy in front of Opik.", "如 Bearer，供 Opik 前面的代理使用。"))
                    .view()}
            </div>
        };
        view! {
            {self.link_field()}
            {self.keys.api_key_field(self.relay_has_key)}
            {disclosure(t!("More settings", "更多设置"), rare.into_any())}
        }
        .into_any()
    }
}
