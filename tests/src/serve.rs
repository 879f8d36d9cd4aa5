//! Puts a double on loopback, for programs and browsers that need a real address.

use std::collections::BTreeSet;
use std::io;
use std::net::TcpListener;
use std::rc::Rc;
use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use axum::Router;
use axum::body::{Body, to_bytes};
use bytes::Bytes;
use futures::channel::{mpsc, oneshot};
use futures::{SinkExt, StreamExt, stream};
use memferry_core::ports::{Http, Request};

type Call = (Request, oneshot::Sender<axum::response::Response>);

/// Runs on a thread of its own, so a test may block. Dropping it closes the port and every connection.
pub struct Server {
    /// Such as `http://127.0.0.1:41234`.
    pub url: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// The double is made on the server's thread, since a port need not be `Send`. An error from it, before or
    /// within the body, breaks the connection.
    pub fn start(double: impl FnOnce() -> Rc<dyn Http> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        listener.set_nonblocking(true).expect("a non-blocking socket");
        let url = format!("http://{}", listener.local_addr().expect("the port's address"));
        let (stop, stopped) = oneshot::channel();
        let origin = url.clone();
        let thread = thread::spawn(move || {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
            runtime.block_on(async {
                tokio::select! {
                    _ = stopped => {}
                    () = serve(listener, origin, double()) => {}
                }
            });
        });
        Self { url, running: Some((stop, thread)) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn serve(listener: TcpListener, origin: String, double: Rc<dyn Http>) {
    let (calls, incoming) = mpsc::unbounded::<Call>();
    let routes = Router::new().fallback(async move |request: axum::extract::Request| {
        let (head, body) = request.into_parts();
        let Ok(body) = to_bytes(body, usize::MAX).await else { return broken() };
        let headers = head.headers.iter();
        let request = Request {
            method: interned(head.method.as_str()),
            url: format!("{origin}{}", head.uri),
            headers: headers
                .map(|(name, value)| {
                    (interned(name.as_str()), String::from_utf8_lossy(value.as_bytes()).into())
                })
                .collect(),
            body,
        };
        let (reply, replied) = oneshot::channel();
        _ = calls.unbounded_send((request, reply));
        replied.await.unwrap_or_else(|_| broken())
    });
    let listener = tokio::net::TcpListener::from_std(listener).expect("a listener");
    let listener = axum::serve::ListenerExt::tap_io(listener, |socket| _ = socket.set_nodelay(true));
    tokio::spawn(axum::serve(listener, routes).into_future());
    incoming.for_each_concurrent(None, |call| answer(&*double, call)).await;
}

/// Runs to the end even if the caller has gone, as a real server's write does.
async fn answer(double: &dyn Http, (request, reply): Call) {
    let Ok(mut response) = double.send(request).await else { return };
    let (mut chunks, body) = mpsc::channel(4);
    let mut head = axum::response::Response::builder().status(response.status);
    for (name, value) in response.headers {
        head = head.header(name, value);
    }
    _ = reply.send(head.body(Body::from_stream(body)).expect("valid headers"));
    while let Some(chunk) = response.body.next().await
        && chunks.send(chunk).await.is_ok()
    {}
}

fn broken() -> axum::response::Response {
    let failure = stream::iter([Err::<Bytes, _>(io::Error::other("the double broke the connection"))]);
    axum::response::Response::new(Body::from_stream(failure))
}

/// The core's requests have static names. There are only a few dozen, so they are kept for good.
fn interned(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().expect("no panic while holding the names");
    names.get(name).copied().unwrap_or_else(|| {
        let name: &'static str = name.to_owned().leak();
        names.insert(name);
        name
    })
}
