//! The binding, and the calls that need the network. It is loaded only when one of those is made.

mod options;
mod ports;

use std::rc::Rc;

use js_sys::{Array, Function};
use memferry_core::checkpoint::Checkpoint;
use memferry_core::error;
use memferry_core::job::{self, Contents, Forget, Job, Kind, Mended, Mending, SavedJob, Undo, UndoSpec};
use memferry_core::source::{BytesInput, Problems};
use memferry_core::sources::Source;
use memferry_core::sources::langfuse::{self, Langfuse};
use memferry_core::sources::opik::{Client, Opik};
use memferry_core::sync::{ForgetPlan, IdTable, UndoPlan};
use memferry_js::call::CallState;
use memferry_js::convert::{Thrown, from_js, to_js};
use memferry_js::ports::{InputFile, Log, settled};
use memferry_js::results::{Imported, ImportedMemories, Overview, Verified};
use memferry_web_ports::host;
use wasm_bindgen::prelude::*;

use crate::options::{
    ExportOptions, ForgetOptions, ImportOptions, PlanForgetOptions, PlanUndoOptions, SearchOptions, Service,
    TaskMemoriesOptions, UndoOptions, VerifySteps,
};
use crate::ports::{HandedFile, PackagePorts};

/// As `CallState::preview_files`, from a running Opik or Langfuse.
#[wasm_bindgen]
pub async fn preview_service(
    call: &CallState,
    service: JsValue,
    rules: JsValue,
    filter: JsValue,
) -> Result<JsValue, Thrown> {
    let service = from_js(service)?;
    let connect = async {
        let source: Rc<dyn Source> = match service {
            Service::Opik { settings, query } => {
                Rc::new(Opik::new(Client::connect(host(), settings).await?, query))
            }
            Service::Langfuse { settings, page_size } => {
                Rc::new(Langfuse::new(langfuse::Client::connect(host(), settings).await?, page_size))
            }
        };
        Ok(source)
    };
    call.preview(call.monitor().unless_cancelled(connect).await?, rules, filter).await
}

/// Gives the `JobSpec`. `id_map` is the text of the file that the job names as that.
#[wasm_bindgen]
pub async fn read_job(toml: String, name: Option<String>, id_map: Option<String>) -> Result<JsValue, Thrown> {
    let mut job =
        SavedJob::read(&BytesInput::new(name.as_deref().unwrap_or(SavedJob::FILE_NAME), toml)).await?;
    match (job.id_map_file(), id_map) {
        (Some(file), None) => {
            let refusal = error!(
                Usage,
                "The job's id map is {file}; give that file's text as id_map.",
                "该作业的 ID 对照表是 {file}；请通过 id_map 传入该文件的内容。"
            );
            return Err(refusal.into());
        }
        (file, Some(text)) => {
            let table = IdTable::read(&BytesInput::new(file.unwrap_or("id_map"), text)).await?;
            job = job.with_id_table(table);
        }
        (None, None) => {}
    }
    to_js(&job.spec())
}

#[wasm_bindgen]
pub async fn import_traces(
    call: &CallState,
    log: Log,
    files: Vec<InputFile>,
    options: JsValue,
) -> Result<JsValue, Thrown> {
    let mut overview = Overview::default();
    let on_read = async |contents: &Contents| {
        if let Contents::Traces(traces) = contents {
            overview = Overview::from(&traces.loaded);
        }
        Ok(())
    };
    let report = import_job(call, log, files, options)?.run(on_read).await?;
    to_js(&Imported { report, overview })
}

#[wasm_bindgen]
pub async fn import_memories(
    call: &CallState,
    log: Log,
    files: Vec<InputFile>,
    options: JsValue,
) -> Result<JsValue, Thrown> {
    let job = import_job(call, log, files, options)?;
    if job.kind().await? != Kind::Records {
        return Err(error!(
            BadInput,
            "No memories were found; give their files as text, bytes or Blobs, not as streams, or use importTraces for traces.",
            "没有找到记忆；请以文本、字节或 Blob（而不是流）传入记忆文件，导入 Trace 请用 importTraces。"
        )
        .into());
    }
    let mut warnings = Vec::new();
    let on_read = async |contents: &Contents| {
        if let Contents::Records(records) = contents {
            let plan = job.plan(contents).await?;
            plan.expect_user_honoured()?;
            warnings = [records.preview.notes.clone(), plan.notes].concat();
        }
        Ok(())
    };
    let report = job.run(on_read).await?;
    to_js(&ImportedMemories { report, warnings })
}

/// With `save_replaced`, it removes doubles too, once that has taken a file of the rows that are to go.
#[wasm_bindgen]
pub async fn verify(
    call: &CallState,
    log: Log,
    files: Vec<InputFile>,
    options: JsValue,
    steps: JsValue,
    save_replaced: Option<Function>,
) -> Result<JsValue, Thrown> {
    let (job, VerifySteps { repair, redo }) = (import_job(call, log, files, options)?, from_js(steps)?);
    let contents = job.read(None).await?;
    let mends = repair || save_replaced.is_some();
    let before = async |Mending { deletion, file_name, .. }: Mending<'_>| {
        let save = save_replaced.filter(|_| !deletion.is_empty());
        Ok(save.map(|save| Box::new(HandedFile::new(file_name, save)) as _))
    };
    let Mended { verification, repair, .. } =
        job.verify_after(&contents, mends.then_some(before), redo).await?;
    let problems = match &contents {
        Contents::Traces(traces) => traces.loaded.problems.clone(),
        Contents::Records(_) => Problems::default(),
    };
    to_js(&Verified { verification, repair, problems })
}

/// Adds each finished `File` to `files`. They are a backup only if this succeeds.
#[wasm_bindgen]
pub async fn export_memories(
    call: &CallState,
    log: Log,
    files: Array,
    options: JsValue,
) -> Result<JsValue, Thrown> {
    let options: ExportOptions = from_js(options)?;
    let ports = PackagePorts { outputs: files, ..PackagePorts::new(&options.memory, &options.writing, log)? };
    let job = Job::new(options.into_spec(), Rc::new(ports), call.monitor().clone());
    to_js(&job.run(async |_: &Contents| Ok(())).await?)
}

#[wasm_bindgen]
pub async fn search(log: Log, options: JsValue) -> Result<JsValue, Thrown> {
    let options: SearchOptions = from_js(options)?;
    let ports = PackagePorts::new(&options.memory, &options.writing, log)?;
    to_js(&job::search(&ports, &options.into_spec()).await?)
}

#[wasm_bindgen]
pub async fn memories_of_task(call: &CallState, log: Log, options: JsValue) -> Result<JsValue, Thrown> {
    let TaskMemoriesOptions { memory, writing, task, offset, limit } = from_js(options)?;
    let ports = PackagePorts::new(&memory, &writing, log)?;
    to_js(&job::memories_of_task(&ports, &task, (offset, limit), call.monitor()).await?)
}

#[wasm_bindgen]
pub async fn list_tasks(log: Log) -> Result<JsValue, Thrown> {
    to_js(&Checkpoint::open(Rc::new(log)).await?.tasks())
}

#[wasm_bindgen]
pub async fn plan_undo(call: &CallState, log: Log, options: JsValue) -> Result<JsValue, Thrown> {
    let PlanUndoOptions { memory, writing, task, only } = from_js(options)?;
    let ports = PackagePorts::new(&memory, &writing, log)?;
    let undo = Undo::open(UndoSpec { task, selection: only, writing }, &ports, call.monitor()).await?;
    to_js(&undo.plan().await?)
}

#[wasm_bindgen]
pub async fn undo(call: &CallState, log: Log, plan: JsValue, options: JsValue) -> Result<JsValue, Thrown> {
    let (plan, UndoOptions { memory, writing, memories }): (UndoPlan, _) =
        (from_js(plan)?, from_js(options)?);
    let ports = PackagePorts::new(&memory, &writing, log)?;
    let spec = UndoSpec { task: Some(plan.task_id.clone()), writing, ..UndoSpec::default() };
    to_js(&Undo::open(spec, &ports, call.monitor()).await?.run(&plan, memories).await?)
}

#[wasm_bindgen]
pub async fn plan_forget(call: &CallState, log: Log, options: JsValue) -> Result<JsValue, Thrown> {
    let options: PlanForgetOptions = from_js(options)?;
    let ports = PackagePorts::new(&options.memory, &options.writing, log)?;
    to_js(&Forget::open(options.into_spec(), &ports, call.monitor()).await?.plan().await?)
}

#[wasm_bindgen]
pub async fn forget(call: &CallState, log: Log, plan: JsValue, options: JsValue) -> Result<JsValue, Thrown> {
    let (plan, options): (ForgetPlan, ForgetOptions) = (from_js(plan)?, from_js(options)?);
    let (ports, with_shared) =
        (PackagePorts::new(&options.memory, &options.writing, log)?, options.erase_shared);
    let forget = Forget::open(options.into_spec(plan.person.clone()), &ports, call.monitor()).await?;
    to_js(&forget.run(&plan, with_shared).await?)
}

#[wasm_bindgen]
pub async fn list_forgotten(log: Log, person: Option<String>) -> Result<JsValue, Thrown> {
    to_js(&job::forgotten(&Checkpoint::open(Rc::new(log)).await?, person.as_deref()))
}

#[wasm_bindgen]
pub async fn lift_forgetting(log: Log, person: String) -> Result<JsValue, Thrown> {
    settled(log.lock()).await?;
    to_js(&job::lift(&Checkpoint::open(Rc::new(log)).await?, &person).await?)
}

fn import_job(call: &CallState, log: Log, files: Vec<InputFile>, options: JsValue) -> Result<Job, Thrown> {
    let options: ImportOptions = from_js(options)?;
    let mut ports = PackagePorts::new(&options.memory, &options.writing, log)?;
    match options.service.clone() {
        Some(Service::Opik { settings, .. }) => ports.opik = settings,
        Some(Service::Langfuse { settings, .. }) => ports.langfuse = settings,
        None => {}
    }
    let spec = options.into_spec(&files);
    Ok(Job::new(spec, Rc::new(PackagePorts { inputs: files, ..ports }), call.monitor().clone()))
}
