//! Memories as AgentArts exports them.

use std::io::{self, Write};

use crate::prose::{Prose, instant};

const STRATEGIES: [&str; 4] = ["semantic", "summary", "user_preference", "episodic"];
/// 2025-01-01.
const OLDEST: i64 = 1_735_689_600_000;
const PER_SESSION: usize = 10;

/// Returns how many are `semantic`, which is what the benchmark filters for.
pub fn write(count: usize, prose: &mut Prose, out: &mut impl Write) -> io::Result<usize> {
    let space = prose.uuid();
    let (mut session, mut actor, mut semantic) = (String::new(), 0, 0);
    for index in 0..count {
        if index % PER_SESSION == 0 {
            prose.next_speaker();
            (session, actor) = (prose.uuid(), prose.rng.u16(..500));
        }
        let strategy = STRATEGIES[prose.rng.usize(..STRATEGIES.len())];
        semantic += usize::from(strategy == "semantic");
        let (id, content, time) =
            (prose.uuid(), prose.text(100..1060), instant(OLDEST + index as i64 * 20_000));
        writeln!(
            out,
            r#"{{"id":"{id}","space_id":"{space}","content":"{content}","strategy_type":"{strategy}","memory_type":"memory","actor_id":"user-{actor}","assistant_id":"support","session_id":"{session}","extraction_meta":{{"confidence":0.{},"topics":["orders","travel"]}},"created_at":"{time}","updated_at":"{time}"}}"#,
            prose.rng.u8(50..100)
        )?;
    }
    Ok(semantic)
}
