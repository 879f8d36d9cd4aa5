//! Spreads the conversations of a large job over the machine's cores, where there are threads.

use std::thread;

const MOST_THREADS: usize = 4;
/// Fewer are not worth starting a thread for.
const LEAST_ITEMS: usize = 512;

/// Has `work` fill each of `outputs` from the input at the same index, a run of them at a time.
pub fn in_shares<T: Sync, O: Send, R: Send>(
    inputs: &[T],
    outputs: &mut [O],
    work: impl Fn(&[T], &mut [O]) -> R + Sync,
) -> Vec<R> {
    if cfg!(target_family = "wasm") || inputs.len() < 2 * LEAST_ITEMS {
        return vec![work(inputs, outputs)];
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let length = inputs.len().div_ceil(threads).max(LEAST_ITEMS);
    let mut shares = inputs.chunks(length).zip(outputs.chunks_mut(length));
    let (own, work) = (shares.next(), &work);
    thread::scope(|scope| {
        let others: Vec<_> =
            shares.map(|(inputs, outputs)| scope.spawn(move || work(inputs, outputs))).collect();
        let own = own.map(|(inputs, outputs)| work(inputs, outputs));
        let others = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        own.into_iter().chain(others).collect()
    })
}
