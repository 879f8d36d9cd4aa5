//! IndexedDB as tables of bytes, read singly and changed in all-or-nothing steps.

use js_sys::{Array, Promise, Reflect, Uint8Array, global};
use memferry_core::{Error, Result, error};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DomException, IdbCursor, IdbCursorDirection, IdbDatabase, IdbFactory, IdbKeyRange, IdbObjectStore,
    IdbRequest, IdbTransaction, IdbTransactionMode,
};

const NAME: &str = "memferry";
/// Covers the tables and the layout of what is in them. A browser refuses to open a newer database.
const VERSION: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Journal,
    /// What each task was asked to do, what it reads, and the rows that it replaced.
    Jobs,
    JobInputs,
    JobBackups,
    /// Messages.
    SegmentHeads,
    Segments,
    SegmentIndexes,
    /// Memories.
    BlockHeads,
    BlockLines,
    BlockIndexes,
    BlockVectors,
    Settings,
}

impl Table {
    pub const ALL: [Self; 12] = [
        Self::Journal,
        Self::Jobs,
        Self::JobInputs,
        Self::JobBackups,
        Self::SegmentHeads,
        Self::Segments,
        Self::SegmentIndexes,
        Self::BlockHeads,
        Self::BlockLines,
        Self::BlockIndexes,
        Self::BlockVectors,
        Self::Settings,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Journal => "journal",
            Self::Jobs => "jobs",
            Self::JobInputs => "job_inputs",
            Self::JobBackups => "job_backups",
            Self::SegmentHeads => "segment_heads",
            Self::Segments => "segments",
            Self::SegmentIndexes => "segment_indexes",
            Self::BlockHeads => "block_heads",
            Self::BlockLines => "block_lines",
            Self::BlockIndexes => "block_indexes",
            Self::BlockVectors => "block_vectors",
            Self::Settings => "settings",
        }
    }
}

/// Every record is the nth of some group, such as a task.
#[derive(Clone, Copy)]
pub struct Key<'a>(pub &'a str, pub u64);

impl Key<'_> {
    fn to_js(self) -> JsValue {
        Array::of2(&self.0.into(), &(self.1 as f64).into()).into()
    }
}

#[derive(Clone, Copy)]
pub enum Keys<'a> {
    All,
    Group(&'a str),
}

impl Keys<'_> {
    fn to_js(self) -> Result<JsValue, JsValue> {
        match self {
            Self::All => IdbKeyRange::lower_bound(&Array::new()),
            Self::Group(name) => IdbKeyRange::bound(&Key(name, 0).to_js(), &Key(name, u64::MAX).to_js()),
        }
        .map(Into::into)
    }
}

pub enum Change<'a> {
    Put(Table, Key<'a>, JsValue),
    Delete(Table, Keys<'a>),
}

impl<'a> Change<'a> {
    /// Text is stored as UTF-8 too, which saves converting it on the way in and out.
    pub fn put_bytes(table: Table, key: Key<'a>, bytes: &[u8]) -> Self {
        Self::Put(table, key, Uint8Array::from(bytes).into())
    }

    fn table(&self) -> &'static str {
        let (Self::Put(table, ..) | Self::Delete(table, _)) = self;
        table.name()
    }
}

#[derive(Clone)]
pub struct Database(IdbDatabase);

impl Database {
    pub async fn open() -> Result<Self> {
        let opening = factory()?.open_with_u32(NAME, VERSION).map_err(failure)?;
        let request = opening.clone();
        let create = Closure::once_into_js(move || {
            let database: IdbDatabase = request.result()?.unchecked_into();
            let present = database.object_store_names();
            Table::ALL
                .iter()
                .filter(|table| !present.contains(table.name()))
                .try_for_each(|table| database.create_object_store(table.name()).map(drop))
        });
        opening.set_onupgradeneeded(Some(create.unchecked_ref()));
        let database: IdbDatabase = answer(Ok(opening.into())).await?.unchecked_into();

        // An open connection would keep a newer page in another tab from upgrading.
        let connection = database.clone();
        database.set_onversionchange(Some(Closure::once_into_js(move || connection.close()).unchecked_ref()));
        Ok(Self(database))
    }

    /// The values, in the order of their keys.
    pub async fn values(&self, table: Table, keys: Keys<'_>) -> Result<Vec<JsValue>> {
        let request = self.reader(table).and_then(|store| store.get_all_with_key(&keys.to_js()?));
        Ok(answer(request).await?.unchecked_into::<Array>().to_vec())
    }

    /// Empty if there is no such record.
    pub async fn bytes(&self, table: Table, key: Key<'_>) -> Result<Vec<u8>> {
        self.array(table, key).await.map(|array| array.to_vec())
    }

    /// The same, left outside wasm memory.
    pub async fn array(&self, table: Table, key: Key<'_>) -> Result<Uint8Array> {
        let request = self.reader(table).and_then(|store| store.get(&key.to_js()));
        Ok(answer(request).await?.dyn_into().unwrap_or_default())
    }

    pub async fn last_number(&self, table: Table, group: &str) -> Result<Option<u64>> {
        let request = self.reader(table).and_then(|store| {
            store.open_key_cursor_with_range_and_direction(
                &Keys::Group(group).to_js()?,
                IdbCursorDirection::Prev,
            )
        });
        let key = answer(request).await?.dyn_into::<IdbCursor>().and_then(|cursor| cursor.key()).ok();
        Ok(key.and_then(|key| key.unchecked_into::<Array>().get(1).as_f64()).map(|number| number as u64))
    }

    /// Makes all the changes or none. They outlive the tab once this returns.
    pub async fn commit(&self, changes: Vec<Change<'_>>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        finish(self.writer(changes.iter().map(Change::table).collect())?, changes).await
    }

    /// The same, if one record passes a check within that step. It needs no lock, and gives whether it made them.
    pub async fn commit_if(
        &self,
        (table, key): (Table, Key<'_>),
        check: &dyn Fn(&[u8]) -> bool,
        changes: Vec<Change<'_>>,
    ) -> Result<bool> {
        let transaction = self.writer(changes.iter().map(Change::table).chain([table.name()]).collect())?;
        let record =
            answer(transaction.object_store(table.name()).and_then(|store| store.get(&key.to_js()))).await?;
        if !check(&to_bytes(&record)) {
            return Ok(false);
        }
        finish(transaction, changes).await.map(|()| true)
    }

    fn writer(&self, tables: Vec<&str>) -> Result<IdbTransaction> {
        let tables: Array = tables.into_iter().map(JsValue::from).collect();
        self.0.transaction_with_str_sequence_and_mode(&tables, IdbTransactionMode::Readwrite).map_err(failure)
    }

    fn reader(&self, table: Table) -> Result<IdbObjectStore, JsValue> {
        self.0.transaction_with_str(table.name())?.object_store(table.name())
    }
}

/// Waits until this tab alone has an empty database of this name open. Upgrading one waits for every other
/// connection to close, and of those who ask for the same version only one gets to upgrade.
pub async fn claim_name(name: &str) -> Result<IdbDatabase> {
    let mut version = 1;
    loop {
        let opening = factory()?.open_with_u32(name, version).map_err(failure)?;
        let upgraded = Array::new();
        let marker = upgraded.clone();
        let note = Closure::once_into_js(move || marker.push(&JsValue::TRUE));
        opening.set_onupgradeneeded(Some(note.unchecked_ref()));
        let database: IdbDatabase = match answer(Ok(opening.into())).await {
            Ok(database) => database.unchecked_into(),
            Err(_) => answer(factory()?.open(name).map(Into::into)).await?.unchecked_into(),
        };
        if upgraded.length() > 0 {
            return Ok(database);
        }
        version = database.version() as u32 + 1;
        database.close();
    }
}

fn factory() -> Result<IdbFactory> {
    Reflect::get(&global(), &"indexedDB".into()).and_then(JsCast::dyn_into).map_err(failure)
}

pub fn to_bytes(value: &JsValue) -> Vec<u8> {
    value.dyn_ref::<Uint8Array>().map(Uint8Array::to_vec).unwrap_or_default()
}

async fn finish(transaction: IdbTransaction, changes: Vec<Change<'_>>) -> Result<()> {
    if let Err(cause) = changes.into_iter().try_for_each(|change| apply(&transaction, change)) {
        transaction.abort().map_err(failure)?;
        return Err(failure(cause));
    }
    let ended = Promise::new(&mut |complete, abort| {
        transaction.set_oncomplete(Some(&complete));
        transaction.set_onabort(Some(&abort));
    });
    JsFuture::from(ended).await.map(drop).map_err(|_| failure(transaction.error().into()))
}

fn apply(transaction: &IdbTransaction, change: Change<'_>) -> Result<(), JsValue> {
    let store = transaction.object_store(change.table())?;
    match change {
        Change::Put(_, key, value) => store.put_with_key(&value, &key.to_js()),
        Change::Delete(_, keys) => store.delete(&keys.to_js()?),
    }
    .map(drop)
}

async fn answer(request: Result<IdbRequest, JsValue>) -> Result<JsValue> {
    let request = request.map_err(failure)?;
    let settled = Promise::new(&mut |succeed, fail| {
        request.set_onsuccess(Some(&succeed));
        request.set_onerror(Some(&fail));
    });
    match JsFuture::from(settled).await {
        Ok(_) => request.result().map_err(failure),
        Err(_) => Err(failure(request.error().ok().flatten().into())),
    }
}

fn failure(cause: JsValue) -> Error {
    let name = cause.dyn_ref::<DomException>().map_or_else(|| "UnknownError".to_owned(), DomException::name);
    match name.as_str() {
        "QuotaExceededError" => error!(
            Storage,
            "This browser's storage is full, and what was finished is kept; free some space, then resume.",
            "此浏览器的存储空间已满，已完成的部分会保留；请释放一些空间后继续。"
        ),
        "VersionError" => error!(
            Storage,
            "This browser's data was written by a newer memferry; open that version instead.",
            "此浏览器中的数据由更新版本的 memferry 写入；请改用那个版本。"
        ),
        _ => error!(
            Storage,
            "This browser's storage failed ({name}); allow this page to store data, then reload it.",
            "此浏览器的存储出错（{name}）；请允许本页面存储数据，然后刷新页面。"
        ),
    }
}
