//! Where Opik is.

use leptos::prelude::*;
use memferry_core::job::OpikSpec;
use memferry_web_protocol::{RelayConfig, Service};

use super::{Keys, filled};
use crate::settings::{self, Setting};
use crate::ui::{disclosure, field};

#[derive(Clone, Copy)]
pub struct OpikForm {
    link: RwSignal<String>,
    workspace: Setting,
    auth_scheme: Setting,
    pub keys: Keys,
    relay_has_key: bool,
}

impl OpikForm {
    pub fn new(relay: &RelayConfig) -> Self {
        let form = Self {
            link: RwSignal::new(
                relay.opik_url.clone().or_else(|| settings::load("opik.link")).unwrap_or_default(),
            ),
            workspace: Setting::new("opik.workspace", relay.workspace.as_deref(), ""),
            auth_scheme: Setting::new("opik.auth-scheme", None, ""),
            keys: Keys::default(),
            relay_has_key: relay.opik_key,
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
        field(t!("Opik link", "Opik 链接"), self.link).placeholder("http://localhost:5173").required().view()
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
