//! A job reads only what is new, but never on the word of a cursor that has run ahead of the store.

use std::rc::Rc;

use memferry_core::job::{Contents, Job, Traces};
use memferry_core::time;
use memferry_tests::opik::Opik;
use memferry_tests::ports::TestPorts;
use serde_json::json;

use crate::world::{LAST_WEEK, World};

struct Nightly {
    world: World,
    opik: Opik,
}

impl Nightly {
    fn new() -> Self {
        let nightly = Self { world: World::new(), opik: Opik::default() };
        (0..2).for_each(|number| nightly.add_thread(number));
        nightly
    }

    fn add_thread(&self, number: i64) {
        let time = time::format(LAST_WEEK + number * 60_000);
        self.opik.add(json!({
            "id": format!("01900000-0000-7000-8000-{number:012}"), "project_id": "p", "thread_id": format!("t{number}"),
            "start_time": time, "end_time": time, "created_at": time, "last_updated_at": time,
            "input": { "question": format!("Question {number}?") }, "output": { "answer": "Yes." },
        }));
    }

    async fn job(&self) -> Job {
        let opik = Some((Rc::new(self.opik.clone()) as _, self.world.options.patience));
        self.world.job(&TestPorts { opik, ..self.world.open().await.unwrap() }, self.world.monitor())
    }

    async fn read_new(&self) -> Rc<Traces> {
        let Contents::Traces(traces) = self.job().await.read_new(None).await.unwrap() else { unreachable!() };
        traces
    }

    async fn import(&self, traces: Rc<Traces>) -> String {
        let (job, contents) = (self.job().await, Contents::Traces(traces));
        job.import(&contents, job.task(&contents).await.unwrap()).await.unwrap().task_id
    }

    async fn unread(&self) -> usize {
        self.read_new().await.conversations().len()
    }
}

#[tokio::test(start_paused = true)]
async fn a_cursor_lasts_only_while_the_rows_do() {
    let nightly = Nightly::new();
    let task = nightly.import(nightly.read_new().await).await;
    assert_eq!(nightly.unread().await, 0);
    nightly.world.undo(&task).await;
    assert_eq!(nightly.unread().await, 2);

    nightly.import(nightly.read_new().await).await;
    assert_eq!(nightly.unread().await, 0);
    nightly.world.gateway.remove(&nightly.world.gateway.rows()[0].id);
    assert_eq!(nightly.unread().await, 2);
}

#[tokio::test(start_paused = true)]
async fn it_moves_only_when_every_conversation_was_picked() {
    let nightly = Nightly::new();
    for (picked, unread) in [(1, 2), (2, 0)] {
        let traces = nightly.read_new().await;
        nightly
            .import(Rc::new(traces.picked(&traces.conversations().iter().take(picked).collect::<Vec<_>>())))
            .await;
        assert_eq!(nightly.unread().await, unread);
    }
}

#[tokio::test(start_paused = true)]
async fn what_was_new_for_one_scope_does_not_move_the_cursor_of_another() {
    let mut nightly = Nightly::new();
    nightly.import(nightly.read_new().await).await;
    nightly.add_thread(2);
    let new = nightly.read_new().await;
    assert_eq!((new.are_only_new(), new.conversations().len()), (true, 1));

    nightly.world.scope.user_id = "someone else".into();
    nightly.import(new).await;
    assert_eq!(nightly.unread().await, 3);
}
