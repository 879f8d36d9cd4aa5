//! Ctrl-C, SIGTERM and SIGHUP. The first asks the work to stop; a second ends the process, and leaves no draft.
//!
//! They are heard on a thread of their own, since the main one may be busy parsing or blocked on a pipe.

use std::io;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, Once, PoisonError};
use std::time::Duration;

use futures::stream::BoxStream;
use futures::{StreamExt, stream};
use tempfile::NamedTempFile;
use tokio::sync::watch;
use tokio::time::timeout;

const INTERRUPTED: i32 = 130;
/// How long work may take to stop when nobody is there to insist, or to tidy up when somebody does.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Default)]
struct State {
    is_stopping: bool,
    is_blocked: bool,
    is_untidy: bool,
}

static STATE: LazyLock<watch::Sender<State>> = LazyLock::new(watch::Sender::default);
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

enum Signal {
    CtrlC,
    #[cfg(unix)]
    Terminate,
}

/// Until this is called, and if it fails, a signal ends the process in the system's own way.
pub fn listen() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return };
        let signals = {
            let _within = runtime.enter();
            signals()
        };
        std::thread::spawn(move || signals.map(|signals| runtime.block_on(answer(signals))));
    });
}

/// Resolves at the first signal.
pub async fn stopping() {
    until(|state| state.is_stopping).await;
}

/// For a read that cannot be cancelled and has nothing to tidy, so that the first signal ends the process.
pub fn while_blocked<T>(read: impl FnOnce() -> T) -> T {
    STATE.send_modify(|state| state.is_blocked = true);
    let result = read();
    STATE.send_modify(|state| state.is_blocked = false);
    result
}

/// For work that tidies up with requests once it is cancelled, so that even a second signal gives it a moment.
pub async fn while_untidy<T>(work: impl Future<Output = T>) -> T {
    STATE.send_modify(|state| state.is_untidy = true);
    let result = work.await;
    STATE.send_modify(|state| state.is_untidy = false);
    result
}

/// Has the file removed even if the process is ended before it is dropped.
pub fn draft(create: impl FnOnce() -> io::Result<NamedTempFile>) -> io::Result<NamedTempFile> {
    let mut drafts = DRAFTS.lock().unwrap_or_else(PoisonError::into_inner);
    create().inspect(|draft| drafts.push(draft.path().to_owned()))
}

async fn until(is_so: impl FnMut(&State) -> bool) {
    _ = STATE.subscribe().wait_for(is_so).await;
}

async fn answer(mut signals: BoxStream<'static, Signal>) {
    let Some(first) = signals.next().await else { return };
    STATE.send_modify(|state| state.is_stopping = true);
    tokio::select! {
        _ = signals.next() => drop(timeout(GRACE, until(|state| !state.is_untidy)).await),
        () = until(|state| state.is_blocked) => {}
        () = tokio::time::sleep(GRACE), if !matches!(first, Signal::CtrlC) => {}
    }
    // The lock is held to the end, so that no further draft is begun.
    let drafts = DRAFTS.lock().unwrap_or_else(PoisonError::into_inner);
    for path in drafts.iter() {
        _ = std::fs::remove_file(path);
    }
    std::process::exit(INTERRUPTED);
}

#[cfg(unix)]
fn signals() -> io::Result<BoxStream<'static, Signal>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut streams = Vec::new();
    let hangup = (!is_under_nohup()).then(SignalKind::hangup);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup) {
        let mut signal = signal(kind)?;
        let name = move |()| if kind == SignalKind::interrupt() { Signal::CtrlC } else { Signal::Terminate };
        streams.push(stream::poll_fn(move |context| signal.poll_recv(context)).map(name));
    }
    Ok(stream::select_all(streams).boxed())
}

#[cfg(windows)]
fn signals() -> io::Result<BoxStream<'static, Signal>> {
    let mut signal = tokio::signal::windows::ctrl_c()?;
    Ok(stream::poll_fn(move |context| signal.poll_recv(context)).map(|()| Signal::CtrlC).boxed())
}

/// Listening for SIGHUP would undo what `nohup` asked for.
#[cfg(unix)]
#[expect(unsafe_code, reason = "neither the standard library nor Tokio tells whether a signal is ignored")]
fn is_under_nohup() -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
