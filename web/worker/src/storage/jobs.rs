//! What a task needs to carry on after its tab was closed.

use memferry_core::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;
use web_sys::Blob;

use super::database::{Change, Database, Key, Keys, Table};
use super::encoding::{decode_all, encode};

#[derive(Clone)]
pub struct Jobs(pub(super) Database);

impl Jobs {
    pub async fn all<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        decode_all(&self.0.values(Table::Jobs, Keys::All).await?)
    }

    pub async fn save(&self, task: &str, job: &impl Serialize) -> Result<()> {
        self.0.commit(vec![Change::put_bytes(Table::Jobs, Key(task, 0), &encode(job))]).await
    }

    /// The browser copies them, so they no longer depend on the user's files.
    pub async fn save_inputs(&self, task: &str, files: &[Blob]) -> Result<()> {
        let puts =
            files.iter().zip(0..).map(|(file, at)| Change::Put(Table::JobInputs, Key(task, at), file.into()));
        self.0
            .commit([Change::Delete(Table::JobInputs, Keys::Group(task))].into_iter().chain(puts).collect())
            .await
    }

    pub async fn inputs(&self, task: &str) -> Result<Vec<Blob>> {
        self.blobs(Table::JobInputs, task).await
    }

    pub async fn save_backup(&self, task: &str, number: usize, file: &Blob) -> Result<()> {
        self.0.commit(vec![Change::Put(Table::JobBackups, Key(task, number as u64), file.into())]).await
    }

    pub async fn backups(&self, task: &str) -> Result<Vec<Blob>> {
        self.blobs(Table::JobBackups, task).await
    }

    /// Its input and the rows that it replaced.
    pub async fn remove_copies(&self, task: &str) -> Result<()> {
        let tables = [Table::JobInputs, Table::JobBackups];
        self.0.commit(tables.map(|table| Change::Delete(table, Keys::Group(task))).into()).await
    }

    pub async fn remove(&self, task: &str) -> Result<()> {
        let tables = [Table::Jobs, Table::JobInputs, Table::JobBackups];
        self.0.commit(tables.map(|table| Change::Delete(table, Keys::Group(task))).into()).await
    }

    async fn blobs(&self, table: Table, task: &str) -> Result<Vec<Blob>> {
        Ok(self.0.values(table, Keys::Group(task)).await?.into_iter().map(JsCast::unchecked_into).collect())
    }
}
