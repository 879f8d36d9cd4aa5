//! What every [`Store`] must do, as one suite that runs natively and in a worker.

use std::fmt::Debug;

use super::{Batch, NewRow, Outcome, Query, Row, Scope, Store};
use crate::conversation::Role;
use crate::time::Millis;
use crate::{Result, error};

const START: Millis = 1_700_000_000_000;

/// Runs the suite under user ids that begin with `user_prefix`, which must hold nothing yet, and removes what it
/// wrote. The error names the first rule that the store broke.
pub async fn run(store: &dyn Store, user_prefix: &str) -> Result<()> {
    let at = |name: &str| Probe {
        store,
        scope: Scope { user_id: format!("{user_prefix}-{name}"), ..Scope::default() },
    };
    keeps_text_and_order(&at("text")).await?;
    pages_and_filters(&at("pages")).await?;
    sorts_by_timestamp_and_returns_recorded_at(&at("times")).await?;
    keeps_scopes_apart(&at("scopes")).await?;
    deletes_only_what_is_named(&at("delete")).await
}

async fn keeps_text_and_order(probe: &Probe<'_>) -> Result<()> {
    probe.store.check(&probe.scope).await?;
    expect("a new scope is empty", probe.texts(Query::default()).await?.len(), 0)?;
    let longest = "😀".repeat(4096);
    let texts = ["yes", "我对花生过敏。", "yes", " <b>\"quoted\"</b>\r\n\t\\ ", &longest];
    let ids = probe.add("a", rows(&texts)).await?;
    let mut stored = probe.rows(Query::default()).await?;
    stored.reverse();
    let expected = rows(&texts).into_iter().zip(ids).map(|(row, id)| Row {
        id,
        session_id: "a".into(),
        task_id: None,
        role: row.role,
        content: row.content.to_string(),
        recorded_at: row.recorded_at,
    });
    expect("rows come back as written, newest first, under their accepted ids", stored, expected.collect())?;
    probe.add("a", rows(&texts)).await?;
    expect("the same batch again is stored again", probe.texts(Query::default()).await?.len(), 10)?;
    probe.clear().await
}

async fn pages_and_filters(probe: &Probe<'_>) -> Result<()> {
    let numbers: Vec<String> = (0..100).map(|number| number.to_string()).collect();
    let batches = [probe.batch("a", rows(&numbers)), probe.batch("a:2", rows(&["other"]))];
    let accepted =
        probe.store.add(&batches).await.into_iter().map(|outcome| ids_of(outcome).map(|ids| ids.len()));
    expect("outcomes follow the order of the batches", accepted.collect::<Result<_>>()?, vec![100, 1])?;

    let session = Query { session_id: Some("a".into()), ..Query::default() };
    let page = probe.store.query(&probe.scope, &Query { offset: 97, limit: 2, ..session.clone() }).await?;
    expect("the total ignores offset and limit", page.total, 100)?;
    expect("a page", page.rows.iter().map(|row| &*row.content).collect(), vec!["2", "1"])?;
    expect("past the end", probe.texts(Query { offset: 100, ..session.clone() }).await?.len(), 0)?;
    let window = Query { window: Some((START + 5, START + 6)), ..session };
    expect("a window includes both ends", probe.texts(window).await?, vec!["6".into(), "5".into()])?;
    let instant = Query { window: Some((START, START)), ..Query::default() };
    expect("a window with no session spans the scope", probe.texts(instant).await?.len(), 2)?;
    probe.clear().await
}

async fn sorts_by_timestamp_and_returns_recorded_at(probe: &Probe<'_>) -> Result<()> {
    let mut written = rows(&["first", "second"]);
    let late = NewRow { recorded_at: START + 50, ..written.remove(0) };
    probe.add("a", written).await?;
    probe.add("a", vec![late]).await?;
    let times = probe.rows(Query::default()).await?.iter().map(|row| row.recorded_at).collect();
    expect("a late row keeps its place", times, vec![START + 1, START + 50])?;
    let window = Query { window: Some((START, START)), ..Query::default() };
    expect("a window goes by timestamp", probe.texts(window).await?, vec!["first".into()])?;
    probe.clear().await
}

async fn keeps_scopes_apart(probe: &Probe<'_>) -> Result<()> {
    let (store, scope) = (probe.store, || probe.scope.clone());
    let ids = probe.add("a", rows(&["mine"])).await?;
    for scope in [
        Scope { user_id: format!("{}-other", probe.scope.user_id), ..scope() },
        Scope { agent_id: "other".into(), ..scope() },
        Scope { team_id: "other".into(), ..scope() },
        Scope { task_id: Some("other".into()), ..scope() },
    ] {
        store.delete(&scope, &ids).await?;
        expect("another scope sees nothing", Probe { store, scope }.texts(Query::default()).await?.len(), 0)?;
        expect("another scope deletes nothing", probe.texts(Query::default()).await?.len(), 1)?;
    }
    Probe { store, scope: Scope { task_id: Some("task".into()), ..scope() } }
        .add("b", rows(&["task"]))
        .await?;
    expect("a scope with no task sees every task", probe.texts(Query::default()).await?.len(), 2)?;
    let rows = store.query(&scope(), &Query { limit: 2, ..Query::default() }).await?.rows;
    let tasks: Vec<_> = rows.into_iter().filter_map(|row| Some((row.content, row.task_id?))).collect();
    expect("a row tells its task", tasks, vec![("task".into(), "task".into())])?;
    probe.clear().await
}

async fn deletes_only_what_is_named(probe: &Probe<'_>) -> Result<()> {
    let ids = probe.add("a", rows(&["keep", "remove", "keep too"])).await?;
    probe.store.delete(&probe.scope, &[]).await?;
    for _ in 0..2 {
        probe.store.delete(&probe.scope, &[ids[1].clone(), "no-such-row".into()]).await?;
    }
    let left = probe.texts(Query::default()).await?;
    expect("the other rows of the session stay", left, vec!["keep too".into(), "keep".into()])?;
    probe.clear().await
}

struct Probe<'a> {
    store: &'a dyn Store,
    scope: Scope,
}

impl Probe<'_> {
    fn batch(&self, session_id: &str, rows: Vec<NewRow>) -> Batch {
        Batch { scope: self.scope.clone(), session_id: session_id.into(), rows }
    }

    async fn add(&self, session_id: &str, rows: Vec<NewRow>) -> Result<Vec<String>> {
        let count = rows.len();
        let mut outcomes = self.store.add(&[self.batch(session_id, rows)]).await;
        expect("one outcome for each batch", outcomes.len(), 1)?;
        let ids = ids_of(outcomes.remove(0))?;
        expect("one id for each row", ids.len(), count).map(|()| ids)
    }

    async fn rows(&self, query: Query) -> Result<Vec<Row>> {
        Ok(self
            .store
            .query(&self.scope, &Query { limit: self.store.traits().page_rows, ..query })
            .await?
            .rows)
    }

    async fn texts(&self, query: Query) -> Result<Vec<String>> {
        Ok(self.rows(query).await?.into_iter().map(|row| row.content).collect())
    }

    async fn clear(&self) -> Result<()> {
        for _ in 0..2 {
            let ids: Vec<_> = self.rows(Query::default()).await?.into_iter().map(|row| row.id).collect();
            self.store.delete(&self.scope, &ids).await?;
        }
        expect("deleting every row empties the scope", self.texts(Query::default()).await?.len(), 0)
    }
}

fn rows(texts: &[impl AsRef<str>]) -> Vec<NewRow> {
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    let row = |((text, role), time): ((&_, _), _)| NewRow {
        role,
        content: AsRef::<str>::as_ref(text).into(),
        timestamp: time,
        recorded_at: time,
    };
    texts.iter().zip(roles).zip(START..).map(row).collect()
}

fn ids_of(outcome: Outcome) -> Result<Vec<String>> {
    match outcome {
        Outcome::Accepted(ids) => Ok(ids),
        Outcome::Refused(error) | Outcome::Limited { error, .. } | Outcome::Unclear(error) => Err(error),
    }
}

fn expect<T: PartialEq + Debug>(rule: &str, found: T, expected: T) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(error!(
        Mismatch,
        "The store breaks the rule \"{rule}\": expected {expected:?}, found {found:?}.",
        "该存储不符合规则“{rule}”：应为 {expected:?}，实为 {found:?}。"
    ))
}
