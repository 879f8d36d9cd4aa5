//! Someone asks to be forgotten. Imports, restores and copies go on, and in the end the person is let in again.

use memferry_core::job::{self, Forget, ForgetSpec};
use memferry_core::monitor::Monitor;
use memferry_core::sync::{Erased, ForgetSelection};
use memferry_tests::gateway::Gateway;

use super::{backup, import};
use crate::machine::{StoreId, TEAM_ID, unless_killed};
use crate::model::{Harm, Kind, expect_report, harm};
use crate::month::Month;
use crate::team::PEOPLE;

pub async fn forget(month: &mut Month) -> Result<(), Harm> {
    let (person, store) = (month.rng.choice(PEOPLE).unwrap(), usize::from(month.one_in(5)));
    let (user, gateway) = (month.team.user_id(person), month.machine.gateways[store].clone());
    month.tell(format!("forget {user} in store {store}"));
    month.count("people forgotten", 1);
    let before = held(&gateway, &user);

    let was_troubled = month.one_in(4);
    if was_troubled {
        let killed_after = month.machine.make_trouble(&mut month.rng);
        unless_killed(killed_after, run(month, store, &user, "")).await;
        month.machine.settle().await;
    }
    // An agent of which the store has made no memory, and the checkpoint knows nothing, can be found only if named.
    let mut removed = [0, 0];
    for agent in month.team.agents {
        match run(month, store, &user, agent).await {
            Ok(Erased { messages, memories, .. }) => removed = [removed[0] + messages, removed[1] + memories],
            Err(error) => return harm(Kind::Failed, error.to_string()),
        }
    }
    month.machine.settle().await;
    let after = held(&gateway, &user);
    if after.theirs != [0, 0] {
        return harm(Kind::Left, format!("{:?} rows and memories of {user}", after.theirs));
    } else if after.others_memories != before.others_memories {
        return harm(Kind::Gone, "a memory of someone else");
    } else if !was_troubled {
        expect_report(removed, before.theirs)?;
    }
    month.models[store].held.retain(|_, held| held.row.user_id != user);
    month.observe(store, &[], None)?;

    month.forgotten = Some(person);
    import::traces(month).await?;
    match month.rng.u8(..3) {
        0 => import::memories(month).await?,
        1 => backup::restore(month).await?,
        _ => backup::copy(month).await?,
    }
    if held(&gateway, &user).theirs != [0, 0] {
        return harm(Kind::CameBack, user);
    }
    month.forgotten = None;
    month.tell(format!("let {user} in again"));
    let lifted = job::lift(&month.machine.ports().await.checkpoint, &user).await;
    expect_report(lifted.map(|records| records.len()).ok(), Some(1))
}

async fn run(month: &mut Month, store: StoreId, user: &str, agent: &str) -> memferry_core::Result<Erased> {
    let selection = ForgetSelection {
        person: user.into(),
        team_id: TEAM_ID.into(),
        agent_id: agent.into(),
        ..ForgetSelection::default()
    };
    let store = month.machine.destination(&mut month.rng, store);
    let spec = ForgetSpec { store, selection, writing: month.machine.options() };
    let forget = Forget::open(spec, &month.machine.ports().await, &Monitor::silent()).await?;
    forget.run(&forget.plan().await?, false).await
}

struct Holdings {
    /// Rows and memories.
    theirs: [u64; 2],
    others_memories: usize,
}

fn held(gateway: &Gateway, user: &str) -> Holdings {
    let rows = gateway.rows().iter().filter(|row| row.user_id == user).count();
    let (theirs, others): (Vec<_>, Vec<_>) =
        gateway.memories().into_iter().partition(|memory| memory["user_id"] == user);
    Holdings { theirs: [rows as u64, theirs.len() as u64], others_memories: others.len() }
}
