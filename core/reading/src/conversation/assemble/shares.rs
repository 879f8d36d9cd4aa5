//! Spreads the conversations of a large job over the machine's cores, where there are threads.

/// Has `work` fill each of `outputs` from the input at the same index. Each thread gets one share of them, since
/// `work` sets up tables as large as the whole job.
#[cfg(not(target_family = "wasm"))]
pub fn in_shares<T: Sync, O: Send, R: Send>(
    inputs: &[T],
    outputs: &mut [O],
    work: impl Fn(&[T], &mut [O]) -> R + Sync,
) -> Vec<R> {
    use rayon::prelude::*;

    const SMALLEST_SHARE: usize = 512;
    let length = inputs.len().div_ceil(rayon::current_num_threads()).max(SMALLEST_SHARE);
    inputs
        .par_chunks(length)
        .zip(outputs.par_chunks_mut(length))
        .map(|(inputs, outputs)| work(inputs, outputs))
        .collect()
}

#[cfg(target_family = "wasm")]
pub fn in_shares<T, O, R>(inputs: &[T], outputs: &mut [O], work: impl Fn(&[T], &mut [O]) -> R) -> Vec<R> {
    vec![work(inputs, outputs)]
}
