//! Keeps the replies of Opik or Langfuse, so that changing an option does not spend its rate limit on reading everything again.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use memferry_core::Result;
use memferry_core::ports::{Clock, Host, Http, Input, Request, Response};
use memferry_core::time::Millis;
use memferry_web_ports::{BlobInput, Timers};
use web_sys::Blob;

use crate::files::BlobWriter;

/// Past this, Opik is asked again.
const MOST_BYTES: usize = 1 << 30;

type Question = (String, Bytes);

#[derive(Clone)]
pub struct Replay {
    http: Rc<dyn Http>,
    tapes: Rc<RefCell<HashMap<Question, Tape>>>,
    bytes: Rc<Cell<usize>>,
    began_at: Millis,
    rewound_by: Rc<Cell<Millis>>,
}

/// The answers to one question, in order. A reader asks twice when it doubts the first answer, so it must not
/// be given that one again.
#[derive(Default)]
struct Tape {
    answers: Vec<(Vec<(String, String)>, Blob)>,
    played: usize,
}

impl Replay {
    pub fn new(http: Rc<dyn Http>) -> Self {
        Self {
            http,
            tapes: Rc::default(),
            bytes: Rc::default(),
            began_at: Timers.now(),
            rewound_by: Rc::default(),
        }
    }

    pub fn host(&self) -> Host {
        Host { http: Rc::new(self.clone()), clock: Rc::new(self.clone()) }
    }

    pub fn rewind(&self) {
        self.rewound_by.set(Timers.now() - self.began_at);
        self.tapes.borrow_mut().values_mut().for_each(|tape| tape.played = 0);
    }

    fn play(&self, question: &Question) -> Option<(Vec<(String, String)>, Blob)> {
        let mut tapes = self.tapes.borrow_mut();
        let tape = tapes.get_mut(question)?;
        let answer = tape.answers.get(tape.played)?.clone();
        tape.played += 1;
        Some(answer)
    }

    /// Passes the reply on, and keeps it if it is read to its end.
    fn record(&self, question: Question, response: Response) -> Response {
        // Without those of the rate limit, which would be out of date.
        let headers = response.headers.iter().filter(|(name, _)| name == "content-type").cloned().collect();
        let state = (response.body, BlobWriter::default(), self.clone(), (question, headers));
        let body = stream::try_unfold(state, async |(mut body, mut writer, replay, label)| {
            let has_room = replay.bytes.get() < MOST_BYTES;
            let Some(chunk) = body.try_next().await? else {
                if has_room {
                    let mut tapes = replay.tapes.borrow_mut();
                    let tape = tapes.entry(label.0).or_default();
                    tape.answers.push((label.1, writer.finish()));
                    tape.played = tape.answers.len();
                }
                return Ok(None);
            };
            if has_room {
                writer.push(&chunk);
                replay.bytes.set(replay.bytes.get() + chunk.len());
            }
            Ok(Some((chunk, (body, writer, replay, label))))
        });
        Response { body: body.fuse().boxed_local(), ..response }
    }
}

/// Time is rewound with the replies. Otherwise the cursor would claim that Opik had been read later than it was.
#[async_trait(?Send)]
impl Clock for Replay {
    fn now(&self) -> Millis {
        Timers.now() - self.rewound_by.get()
    }

    async fn sleep(&self, millis: u64) {
        Timers.sleep(millis).await;
    }

    fn random(&self) -> u64 {
        Timers.random()
    }
}

#[async_trait(?Send)]
impl Http for Replay {
    async fn send(&self, request: Request) -> Result<Response> {
        let question = (request.url.clone(), request.body.clone());
        if let Some((headers, blob)) = self.play(&question) {
            return Ok(Response {
                status: 200,
                headers,
                body: BlobInput::new(blob, "Opik").read_from(0).await?,
            });
        }
        let response = self.http.send(request).await?;
        Ok(if response.status == 200 { self.record(question, response) } else { response })
    }
}
