//! Vectors for a local store, from a double of an embeddings service.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use memferry_core::backup::Filter;
use memferry_core::job::{Forget, ForgetSpec};
use memferry_core::monitor::Monitor;
use memferry_core::ports::{Host, Http, Request, Response};
use memferry_core::search::{Embedder, EmbeddingService, Model, Search};
use memferry_core::stores::Destination;
use memferry_core::stores::local::{Meaning, coverage, make_vectors, remove_vectors, search};
use memferry_core::sync::ForgetSelection;
use memferry_core::{ErrorCode, Result};
use memferry_tests::simulated::SimulatedClock;
use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "marker-key";
/// Each is one dimension, and there is one more for all other text.
const TOPICS: [&[&str]; 2] = [&["espresso", "coffee", "咖啡"], &["puppy", "dog"]];

#[derive(Default)]
struct Service {
    embedded: RefCell<Vec<String>>,
    urls: RefCell<Vec<String>>,
    is_another_model: Cell<bool>,
    /// The status with which to refuse these texts, if any.
    #[expect(clippy::type_complexity)]
    refusal: RefCell<Option<Box<dyn Fn(&Service, &[String]) -> Option<u16>>>>,
}

#[async_trait(?Send)]
impl Http for Service {
    async fn send(&self, request: Request) -> Result<Response> {
        self.urls.borrow_mut().push(request.url);
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        let input: Vec<String> = serde_json::from_value(body["input"].clone()).unwrap();
        let embed = |(index, text): (usize, &String)| {
            let topics = TOPICS.map(|words| f32::from(words.iter().any(|word| text.contains(word))));
            let rest = if self.is_another_model.get() { -0.5 } else { 0.5 };
            json!({ "index": index, "embedding": [topics[0], topics[1], rest] })
        };
        let (status, reply) = match self.refusal.borrow().as_ref().and_then(|refusal| refusal(self, &input)) {
            Some(status) => (status, json!({ "error": { "message": format!("No, {KEY}") } })),
            None => (200, json!({ "data": input.iter().enumerate().rev().map(embed).collect::<Vec<_>>() })),
        };
        if status == 200 {
            self.embedded.borrow_mut().extend(input.into_iter().skip(1));
        }
        let body = stream::iter([Ok(reply.to_string().into())]).boxed_local();
        Ok(Response { status, headers: Vec::new(), body })
    }
}

struct Setup {
    world: World,
    service: Rc<Service>,
    embedder: Embedder,
    model: Model,
}

fn embedder_at(service: &Rc<Service>, url: &str) -> Result<Embedder> {
    let host = Host { http: service.clone(), clock: Rc::new(SimulatedClock::new(1)) };
    Embedder::new(host, &EmbeddingService { url: url.into(), model: "double".into() }, KEY.to_owned().into())
}

impl Setup {
    async fn new(others: usize) -> Self {
        let mut records = facts(others);
        records.extend([
            fact("ann", "Starts with espresso."),
            fact("bo", "Has a puppy."),
            fact("bo", "Likes coffee."),
            fact("bo", &"What a long note. ".repeat(100)),
        ]);
        let (world, service) = (World::new().await, Rc::new(Service::default()));
        run(&world.import(&file(jsonl(&records)), world.local(), Options::default())).await.unwrap();
        let embedder = embedder_at(&service, "http://models.test").unwrap();
        let model = embedder.identify(None).await.unwrap();
        Self { world, service, embedder, model }
    }

    fn refuse(&self, refusal: impl Fn(&Service, &[String]) -> Option<u16> + 'static) {
        self.service.refusal.replace(Some(Box::new(refusal)));
    }

    async fn make(&self) -> Result<()> {
        make_vectors(
            &*self.world.blocks,
            &self.embedder,
            &self.model,
            &SimulatedClock::new(1),
            &Monitor::silent(),
        )
        .await
    }

    async fn done(&self) -> u64 {
        coverage(&*self.world.blocks, &self.model).await.unwrap().done
    }

    async fn found(&self, typed: &str, filter: Filter) -> Vec<String> {
        let vector = self.embedder.embed_search(&self.model, typed).await.unwrap();
        let meaning = Some(Meaning { model: &self.model, vector: &vector });
        let page = search(&*self.world.blocks, &Search::new(typed), meaning, &filter, (0, 5)).await.unwrap();
        page.records.into_iter().map(|record| record.content.into_owned()).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn words_and_meaning_are_ranked_together_within_the_filter() {
    let setup = Setup::new(1_100).await;
    assert_eq!(setup.found("coffee", Filter::default()).await, ["Likes coffee."]);
    setup.make().await.unwrap();
    assert_eq!(setup.found("coffee", Filter::default()).await, ["Likes coffee.", "Starts with espresso."]);
    assert_eq!(setup.found("what dog is it", Filter::default()).await[0], "Has a puppy.");
    assert_eq!(setup.found("1077", Filter::default()).await[0], "Fact number 1077.");
    let ann = Filter { user_ids: vec!["ann".into()], ..Filter::default() };
    assert_eq!(setup.found("咖啡", ann).await, ["Starts with espresso."]);

    remove_vectors(&*setup.world.blocks).await.unwrap();
    assert_eq!((setup.done().await, setup.found("咖啡", Filter::default()).await.len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn after_a_failure_it_goes_on_and_embeds_nothing_twice() {
    let setup = Setup::new(1_100).await;
    setup.refuse(|service, _| (service.embedded.borrow().len() > 500).then_some(503));
    let error = setup.make().await.unwrap_err();
    assert!(error.message.en.contains("HTTP 503: No, [key]"), "{error}");
    assert_eq!(setup.done().await, setup.service.embedded.borrow().len() as u64);

    setup.refuse(|service, _| (service.urls.borrow().len() % 3 == 0).then_some(429));
    setup.make().await.unwrap();
    assert_eq!((setup.done().await, setup.service.embedded.borrow().len()), (1_104, 1_104));
    setup.refuse(|_, _| None);
    assert_eq!(setup.found("dog", Filter::default()).await, ["Has a puppy."]);
}

#[tokio::test(start_paused = true)]
async fn a_service_with_small_limits_gets_fewer_and_shorter_texts() {
    let setup = Setup::new(100).await;
    setup.refuse(|_, texts| (texts.len() > 10 || texts.iter().any(|text| text.len() > 600)).then_some(400));
    setup.make().await.unwrap();
    assert_eq!((setup.done().await, setup.service.embedded.borrow().len()), (104, 104));
}

#[tokio::test(start_paused = true)]
async fn another_model_is_noticed_and_its_vectors_are_never_mixed_in() {
    let mut setup = Setup::new(100).await;
    setup.refuse(|service, _| {
        service.is_another_model.set(service.embedded.borrow().len() > 40);
        None
    });
    assert_eq!(setup.make().await.unwrap_err().code, ErrorCode::Mismatch);
    assert_eq!(setup.done().await, 62);
    assert_eq!(setup.embedder.embed_search(&setup.model, "dog").await.unwrap_err().code, ErrorCode::Mismatch);

    setup.model = setup.embedder.identify(Some(setup.model.clone())).await.unwrap();
    assert_eq!(setup.done().await, 0);
    setup.make().await.unwrap();
    assert_eq!(setup.found("dog", Filter::default()).await, ["Has a puppy."]);
    let moved = embedder_at(&setup.service, "https://other.test/v1").unwrap();
    assert_eq!(moved.identify(Some(setup.model.clone())).await.unwrap(), setup.model);
}

#[tokio::test(start_paused = true)]
async fn an_address_may_be_written_in_any_usual_way_but_holds_no_key() {
    let service = Rc::new(Service::default());
    for url in ["http://h.test", " http://h.test/v1/ ", "http://h.test/v1/embeddings"] {
        embedder_at(&service, url).unwrap().identify(None).await.unwrap();
    }
    assert_eq!(*service.urls.borrow(), ["http://h.test/v1/embeddings"; 3]);
    for url in ["", "h.test", "http://me:key@h.test", "http://h.test/v1?key=1"] {
        assert_eq!(embedder_at(&service, url).err().map(|error| error.code), Some(ErrorCode::Usage));
    }
    for (status, code) in [(401, ErrorCode::Auth), (404, ErrorCode::NotFound), (204, ErrorCode::WrongAddress)]
    {
        service.refusal.replace(Some(Box::new(move |_, _| Some(status))));
        let error = embedder_at(&service, "http://h.test").unwrap().identify(None).await.unwrap_err();
        assert_eq!((error.code, error.message.en.contains(KEY)), (code, false));
    }
}

#[tokio::test(start_paused = true)]
async fn a_forgotten_person_leaves_no_record_word_or_vector_and_the_others_keep_theirs() {
    let setup = Setup::new(1_100).await;
    setup.make().await.unwrap();
    let (world, before) = (&setup.world, setup.done().await);
    let spec = ForgetSpec {
        store: Destination { address: "http://local.test".into(), service_id: "default".into() },
        selection: ForgetSelection { person: "ann".into(), ..ForgetSelection::default() },
        ..ForgetSpec::default()
    };
    let forget = Forget::open(spec, &world.ports(), &Monitor::silent()).await.unwrap();
    let plan = forget.plan().await.unwrap();
    let erased = forget.run(&plan, false).await.unwrap();
    assert!(erased.memories > 0 && erased.memories == plan.memories);

    let left = coverage(&*world.blocks, &setup.model).await.unwrap();
    assert_eq!((left.done, left.total), (before - erased.memories, before - erased.memories));
    assert_eq!(setup.found("咖啡", Filter::default()).await[0], "Likes coffee.");
    assert_eq!(setup.found("dog", Filter::default()).await[0], "Has a puppy.");
    assert!(!setup.found("espresso", Filter::default()).await.contains(&"Starts with espresso.".to_owned()));

    let again = file(jsonl(&[fact("ann", "Is back."), fact("bo", "Is new.")]));
    let counts = run(&world.import(&again, world.local(), Options::default())).await.unwrap().counts;
    assert_eq!((counts.written, counts.left_out), (1, 1));
}
