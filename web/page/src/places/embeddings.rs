//! Which service turns text into vectors.

use leptos::prelude::*;
use memferry_core::Result;
use memferry_core::search::EmbeddingService;
use memferry_web_protocol::{MakeVectors, Service};

use super::Keys;
use crate::ui::field;
use crate::worker;

/// The worker remembers the service, since its task goes on after a reload.
#[derive(Clone, Copy)]
pub struct EmbeddingsForm {
    url: RwSignal<String>,
    model: RwSignal<String>,
    keys: Keys,
}

impl EmbeddingsForm {
    pub fn new() -> Self {
        let form = Self { url: RwSignal::default(), model: RwSignal::default(), keys: Keys::default() };
        form.keys.keep_to(move || Service::Embeddings(form.typed()));
        form
    }

    pub fn show(self, service: &EmbeddingService) {
        self.url.set(service.url.clone());
        self.model.set(service.model.clone());
    }

    pub fn fields(self) -> AnyView {
        view! {
            <div class="fields">
                {field(t!("Address", "地址"), self.url).placeholder("http://localhost:11434/v1").required().view()}
                {field(t!("Model", "模型"), self.model).placeholder("bge-m3").required().view()}
            </div>
            {self.keys.api_key_field(false)}
        }
        .into_any()
    }

    /// Ends once the service has answered, and the task has begun.
    pub async fn connect(self) -> Result<()> {
        let service = untrack(|| self.typed());
        self.keys.send(Service::Embeddings(service.clone())).await?;
        worker::call(MakeVectors(service)).await
    }

    fn typed(self) -> EmbeddingService {
        EmbeddingService {
            url: self.url.read().trim().to_owned(),
            model: self.model.read().trim().to_owned(),
        }
    }
}
