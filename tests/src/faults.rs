//! What may go wrong with a request.

use fastrand::Rng;

use crate::gateway::{Fault, ReadFault};
use crate::opik::Fault as OpikFault;

/// Never two in a row: a store that twice says that it holds nothing is believed.
pub fn read_faults(rng: &mut Rng) -> Vec<ReadFault> {
    let faults = [ReadFault::Unreachable, ReadFault::Status(503), ReadFault::Status(429), ReadFault::Empty];
    let (first, mut call) = (rng.usize(..4), |may_fail: bool| match may_fail && rng.u8(..4) == 0 {
        true => rng.choice(faults).unwrap(),
        false => ReadFault::None,
    });
    (0..40).map(|index| call(index % 4 == first)).collect()
}

pub fn write_fault(rng: &mut Rng) -> Fault {
    let (rows, late) = (rng.usize(..10), rng.u64(2100..9500));
    let faults = [
        Fault::Unreachable,
        Fault::LoseReply,
        Fault::FailAfter(rows),
        Fault::AcceptOnly(rows),
        Fault::DropRow(rows),
        Fault::Slow(rng.u64(420..1000)),
        Fault::Late(late),
        Fault::Hang,
        Fault::Status(500),
        Fault::Status(504),
        Fault::RateLimit(Some(3)),
        Fault::RateLimit(None),
        Fault::Quota,
    ];
    rng.choice(faults).unwrap()
}

pub fn opik_fault(rng: &mut Rng) -> OpikFault {
    let rows = rng.usize(..8);
    let faults = [
        OpikFault::CloseAfter(rows),
        OpikFault::CutAfter(rows),
        OpikFault::TimeOutAfter(rows),
        OpikFault::DisconnectAfter(rows),
        OpikFault::HangAfter(rows),
        OpikFault::Unreachable,
        OpikFault::Html(502),
        OpikFault::RateLimit(Some(5)),
    ];
    rng.choice(faults).unwrap()
}
