//! What may go wrong with a request.

use fastrand::Rng;
use memferry_tests::gateway::{Fault, ReadFault};
use memferry_tests::opik::Fault as OpikFault;

pub fn read_fault(rng: &mut Rng) -> ReadFault {
    rng.choice([ReadFault::Unreachable, ReadFault::Status(503), ReadFault::Status(429), ReadFault::Empty])
        .unwrap()
}

pub fn write_fault(rng: &mut Rng) -> Fault {
    let (rows, late) = (rng.usize(..10), rng.u64(2100..5000));
    let faults = [
        Fault::Unreachable,
        Fault::LoseReply,
        Fault::FailAfter(rows),
        Fault::AcceptOnly(rows),
        Fault::DropRow(rows),
        Fault::Slow(late / 5),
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
