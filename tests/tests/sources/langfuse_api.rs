//! Langfuse's API: both of its versions, its limits, and later runs.

use std::rc::Rc;
use std::time::Duration;

use memferry_core::conversation::{Options, Reason};
use memferry_core::monitor::Monitor;
use memferry_core::ports::Host;
use memferry_core::sources::langfuse::{self, Client};
use memferry_core::sources::{Cursor, Loaded, load, raw_record};
use memferry_core::{ErrorCode, Result, time};
use memferry_tests::langfuse::{Langfuse, PROJECT, PUBLIC_KEY, SECRET_KEY, Settings, turn};
use memferry_tests::simulated::{START as NOW, SimulatedClock};
use serde_json::{Value, json};

use crate::support::{read_file, with, words};

const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;

struct Project {
    double: Langfuse,
    host: Host,
}

impl Project {
    fn new(settings: Settings, rows: impl IntoIterator<Item = Value>) -> Self {
        let double = Langfuse::new(settings);
        double.add(rows);
        Self { host: Host { http: Rc::new(double.clone()), clock: Rc::new(SimulatedClock::new(1)) }, double }
    }

    async fn open(&self, path: &str, secret_key: &str, page_size: Option<u32>) -> Result<langfuse::Langfuse> {
        let settings = langfuse::Settings {
            url: format!("https://langfuse.test/{path}"),
            public_key: PUBLIC_KEY.to_owned().into(),
            secret_key: secret_key.to_owned().into(),
            ..Default::default()
        };
        Ok(langfuse::Langfuse::new(Client::connect(self.host.clone(), settings).await?, page_size))
    }

    async fn read(&self, page: &str, since: Option<&Cursor>) -> Result<Loaded> {
        let source = self.open(&format!("project/{PROJECT}/{page}"), SECRET_KEY, None).await?;
        load(&source, &Options::default(), since, &Monitor::silent(), None).await
    }

    async fn after(&self, earlier: &Loaded) -> Loaded {
        self.double.take_calls();
        self.read("traces", Some(earlier.cursor.as_ref().unwrap())).await.unwrap()
    }
}

/// Before version 4, version 4, and in between with the older half not yet migrated.
fn servers() -> [Settings; 3] {
    [
        Settings { lacks_events: true, ..Settings::default() },
        Settings { lacks_legacy: true, ..Settings::default() },
        Settings { migrated_from: Some(time::format(NOW - 15 * DAY)), ..Settings::default() },
    ]
}

/// A turn a day for a month, in three sessions. Every other root is empty.
fn month() -> Vec<Value> {
    let day = |day: i64| {
        let said = [format!("Question {day}?"), format!("回答 {day}。")];
        let [root, call] = turn(
            &format!("t{day}"),
            NOW - (30 - day) * DAY + 60 * MINUTE,
            &format!("s{}", day % 3),
            [&said[0], &said[1]],
        );
        [if day % 2 == 0 { root } else { with(root, json!({ "input": "", "output": "" })) }, call]
    };
    (0..30).flat_map(day).map(|row| with(row, json!({ "projectId": PROJECT }))).collect()
}

/// What decides whether two imports are the same turns.
fn turns(loaded: &Loaded) -> Value {
    let found = loaded.preview.conversations.iter();
    json!([
        words(loaded),
        found.map(|found| json!([found.session_id, found.people, found.trace_ids])).collect::<Value>()
    ])
}

async fn month_from_a_file() -> Loaded {
    read_file(json!(month()).to_string()).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn every_server_gives_the_turns_that_a_file_gives() {
    let expected = month_from_a_file().await;
    assert_eq!(words(&expected).concat().len(), 60);
    for settings in servers() {
        let source = Project::new(settings, month()).open("", SECRET_KEY, Some(7)).await.unwrap();
        let loaded = crate::support::read(&source).await.unwrap();
        assert_eq!(turns(&loaded), turns(&expected));
        let found = &loaded.preview.conversations[0];
        for (message, place) in found.messages.iter().zip(&found.places) {
            let raw = raw_record(&source, *place, &found.trace_ids[message.trace as usize]).await.unwrap();
            assert!(raw.contains(&*message.content), "{raw}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn limits_and_overload_slow_a_read_but_lose_nothing() {
    let expected = turns(&month_from_a_file().await);
    for server in servers() {
        for (settings, status) in [
            (Settings { requests_a_minute: Some(1), ..server.clone() }, 429),
            (Settings { requests_a_minute: Some(1), hides_retry_after: true, ..server.clone() }, 429),
            (Settings { heaviest_page: Some(25), ..server.clone() }, 422),
            (Settings { heaviest_page: Some(9), ..server.clone() }, 422),
            (Settings { heaviest_query: Some(9), ..server }, 422),
        ] {
            let project = Project::new(settings.clone(), month());
            assert_eq!(turns(&project.read("traces", None).await.unwrap()), expected, "{settings:?}");
            let calls = project.double.take_calls();
            assert!(
                calls.iter().any(|call| call.status == status) && calls.len() < 150,
                "{settings:?}: {}",
                calls.len()
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn wrong_keys_and_another_projects_link_are_refused() {
    let project = Project::new(Settings::default(), month());
    for (path, key, cause) in [
        ("", "sk-lf-wrong", "refused the keys"),
        ("", "", "both"),
        ("project/other", SECRET_KEY, "Support Bot"),
    ] {
        let error = project.open(path, key, None).await.err().unwrap();
        assert!(error.code == ErrorCode::Auth && error.message.en.contains(cause), "{error}");
    }
    assert_eq!(
        project.open("elsewhere", SECRET_KEY, None).await.err().unwrap().code,
        ErrorCode::WrongAddress
    );
}

#[tokio::test(start_paused = true)]
async fn a_link_to_a_trace_or_session_reads_that_conversation_whole() {
    let whole = month_from_a_file().await;
    for settings in servers() {
        let project = Project::new(settings, month());
        for page in ["sessions/s1", "traces/t4", "traces/t28"] {
            let loaded = project.read(page, None).await.unwrap();
            assert_eq!((words(&loaded), &loaded.cursor), (vec![words(&whole)[1].clone()], &None), "{page}");
        }
        assert_eq!(words(&project.read("users/ann", None).await.unwrap()), words(&whole));
        assert_eq!(project.read("sessions/none", None).await.unwrap_err().code, ErrorCode::NotFound);
    }
}

#[tokio::test(start_paused = true)]
async fn a_later_run_reads_only_the_conversations_that_changed() {
    for settings in servers() {
        let project = Project::new(settings, month());
        let first = project.read("traces", None).await.unwrap();
        let quiet = project.after(&first).await;
        let calls = project.double.take_calls();
        assert!(
            words(&quiet).is_empty() && calls.len() == 2 && calls.iter().all(|call| call.full_rows == 0),
            "{calls:?}"
        );

        // One trace was sent hours late, and the next run is days away.
        project.double.add(turn("late", NOW - 300 * MINUTE, "s1", ["Still there?", "Yes."]));
        project.double.add(turn("new", NOW + DAY, "s9", ["Hello?", "Hi."]));
        tokio::time::sleep(Duration::from_millis(3 * DAY as u64)).await;
        let next = project.after(&quiet).await;
        assert_eq!(
            words(&next),
            [[&words(&first)[1][..], &["Still there?", "Yes."]].concat(), vec!["Hello?", "Hi."]]
        );
        assert!(words(&project.after(&next).await).is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_running_trace_waits_for_its_root() {
    for settings in servers() {
        let [root, call] = turn("t", NOW - MINUTE, "s", ["Any tea?", "Yes, green."]);
        let project = Project::new(settings, [with(call, json!({ "output": "tea in stock" }))]);
        let first = project.read("traces", None).await.unwrap();
        assert_eq!(first.preview.traces[0].skipped, Some(Reason::Unfinished));
        project.double.add([root]);
        assert_eq!(words(&project.after(&first).await), [["Any tea?", "Yes, green."]]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_conversation_with_no_session_keeps_its_id_as_it_grows() {
    for settings in servers() {
        let project = Project::new(settings, turn("t1", NOW - 20 * DAY, "", ["Any tea?", "Yes, green."]));
        project.double.add(turn("other", NOW - DAY, "s", ["Hello?", "Hi."]));
        let first = project.read("traces", None).await.unwrap();
        let said = [("user", "Any tea?"), ("assistant", "Yes, green."), ("user", "Two, please.")];
        let history =
            json!(said.map(|(role, content)| json!({ "role": role, "content": content }))).to_string();
        project.double.add(turn("t2", NOW - 30 * MINUTE, "", [&history, "Coming up."]));
        let next = project.after(&first).await;
        assert_eq!(words(&next), [["Any tea?", "Yes, green.", "Two, please.", "Coming up."]]);
        assert_eq!(next.preview.conversations[0].session_id, first.preview.conversations[0].session_id);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cursor_outlives_the_removal_of_the_deprecated_routes() {
    let [before, after, _] = servers();
    let project = Project::new(before, month());
    let first = project.read("traces", None).await.unwrap();
    project.double.set(after);
    assert_eq!(turns(&project.after(&first).await), turns(&first));
}

#[tokio::test(start_paused = true)]
async fn scores_of_every_type_reach_their_trace_in_whole_and_later_reads() {
    let rated = |id, start, session| {
        let [root, call] = turn(id, start, session, ["Any tea?", "No."]);
        [with(root, json!({ "ratings": { "correct": 0.25, "liked": false, "verdict": "wrong" } })), call]
    };
    for settings in servers() {
        let project = Project::new(settings.clone(), rated("t1", NOW - 20 * DAY, "s1"));
        let source = project.open("", SECRET_KEY, Some(2)).await.unwrap();
        let first = crate::support::read(&source).await.unwrap();
        project.double.add(rated("t2", NOW - 60 * MINUTE, "s2"));
        for loaded in [&first, &project.after(&first).await] {
            let [found] = &loaded.preview.conversations[..] else { panic!("{loaded:?}") };
            let mut scores =
                Vec::from_iter(found.scores.iter().map(|(_, it)| format!("{} {}", it.name, it.value)));
            scores.sort();
            let liked = if settings.lacks_events { "liked 0" } else { "liked false" };
            assert_eq!(scores, ["correct 0.25", liked, "verdict wrong"]);
        }
    }
}
