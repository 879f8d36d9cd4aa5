//! Which task may start when.

use std::pin::Pin;

use futures::FutureExt;
use memferry_core::job::{Access, Queue, Turn};
use memferry_core::stores::Destination;

type Waiting = Pin<Box<dyn Future<Output = Turn>>>;

fn join(queue: &Queue, access: Access) -> Waiting {
    Box::pin(queue.turn(access))
}

fn start(waiting: &mut Waiting) -> Option<Turn> {
    waiting.now_or_never()
}

fn store(address: &str) -> Option<Destination> {
    Some(Destination { address: address.into(), ..Destination::default() })
}

fn import(address: &str) -> Access {
    Access { writes: store(address), ..Access::default() }
}

fn export(address: &str) -> Access {
    Access { reads: store(address), ..Access::default() }
}

#[test]
fn the_eleventh_task_waits_for_one_of_ten() {
    let queue = Queue::default();
    let mut running: Vec<_> = (0..10).map(|_| start(&mut join(&queue, export("a"))).unwrap()).collect();
    let (mut eleventh, mut twelfth) = (join(&queue, export("b")), join(&queue, import("c")));
    assert!(start(&mut eleventh).is_none());

    running.pop();
    assert!(start(&mut twelfth).is_none());
    assert!(start(&mut eleventh).is_some());
}

#[test]
fn an_import_and_an_export_of_one_store_take_turns_in_order() {
    let queue = Queue::default();
    let first = start(&mut join(&queue, import("a"))).unwrap();
    let (mut backup, mut later_import) = (join(&queue, export("a")), join(&queue, import("a")));
    assert!(start(&mut backup).is_none());
    assert!(start(&mut later_import).is_none());
    assert!(start(&mut join(&queue, export("b"))).is_some());

    drop(first);
    let backup = start(&mut backup).unwrap();
    assert!(start(&mut later_import).is_none());
    drop(backup);
    assert!(start(&mut later_import).is_some());
}

#[test]
fn a_task_that_is_deleted_while_waiting_holds_nobody_up() {
    let queue = Queue::default();
    let _running = start(&mut join(&queue, export("a"))).unwrap();
    let deleted = join(&queue, import("a"));
    let mut next = join(&queue, export("a"));
    drop(deleted);
    assert!(start(&mut next).is_some());
}

#[test]
fn copies_in_opposite_directions_do_not_deadlock() {
    let queue = Queue::default();
    let mut there = join(&queue, Access { reads: store("a"), ..import("b") });
    let mut back = join(&queue, Access { reads: store("b"), ..import("a") });
    assert!(start(&mut back).is_none());
    assert!(start(&mut there).is_some());
    assert!(start(&mut back).is_some());
}

#[test]
fn one_import_at_a_time_changes_a_store() {
    let queue = Queue::default();
    let _running = start(&mut join(&queue, import("a"))).unwrap();
    assert!(start(&mut join(&queue, import("a"))).is_none());
}
