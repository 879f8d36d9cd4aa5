//! Opens a saved job. It holds no keys, and a browser cannot follow its paths, so the person supplies those.

use leptos::prelude::*;
use memferry_core::job::{FileSpec, JobSpec, OpikSpec, SavedJob, SourceSpec};
use memferry_core::{Result, bucket};
use memferry_web_protocol::{Load, ReadJob, ReadPeopleMap, Service};
use web_sys::File;

use crate::app::App;
use crate::ui::{self, Attempt, Icon, button, file_button};
use crate::{browser, worker};

type Files = RwSignal<Vec<File>, LocalStorage>;

/// A saved job among the files says how to read the others. A folder may hold other programs' TOML.
pub fn open_files(app: App, mut files: Vec<File>) {
    let is_job = |file: &File| {
        let name = file.name().to_lowercase();
        name.ends_with(".toml") && (files.len() == 1 || name.starts_with("memferry"))
    };
    match files.iter().position(is_job) {
        Some(at) => open(app, files.remove(at), files),
        None if !app.draft.is_showing() => app.draft.open_files(files),
        None if app.draft.has_files() => app.draft.add_files(files),
        None => ask_to_replace(app, files),
    }
}

fn ask_to_replace(app: App, files: Vec<File>) {
    let files = StoredValue::new_local(files);
    ui::confirm(
        t!("Replace this preview?", "替换当前预览？"),
        t!(
            "Files can be added only to a preview of files. If these can be read, they take its place, and its ticks and rules are lost.",
            "只有从文件生成的预览才能添加文件。如果这些文件可以读取，它们将取代当前预览，已有的勾选和规则不再保留。"
        ),
        t!("Replace", "替换"),
        move || app.draft.open_files(files.get_value()),
    );
}

pub fn opener(app: App) -> AnyView {
    let opener = button(t!("Open a saved job", "打开已保存的作业")).quiet().icon(Icon::FILE);
    let chosen = move |mut files: Vec<File>| {
        let at = files.iter().position(|file| file.name().to_lowercase().ends_with(".toml"));
        open(app, files.remove(at.unwrap_or(0)), files);
    };
    ui::file_picker(opener, false, Box::new(chosen))
}

fn open(app: App, file: File, others: Vec<File>) {
    let reading = worker::call_with(ReadJob { name: file.name() }, &[file]);
    Attempt::detached(async move {
        let job = reading.await?;
        let others = StoredValue::new_local(others);
        ui::open_dialog(t!("Open a saved job", "打开已保存的作业"), move || {
            dialog(app, &job, others.get_value())
        });
        Ok(())
    });
}

fn dialog(app: App, job: &SavedJob, given: Vec<File>) -> AnyView {
    let (attempt, spec) = (Attempt::new(), job.spec());
    let map_name = job.id_map_file().and_then(|path| path.rsplit(['/', '\\']).next()).map(str::to_owned);
    let (map, data) = given.into_iter().partition(|file| Some(file.name()) == map_name);
    let (map, data): (Files, Files) = (RwSignal::new_local(map), RwSignal::new_local(data));
    let takes_files = matches!(spec.source, SourceSpec::Files(_)) && bucket_url(&spec).is_none();
    let source = match (&spec.source, bucket_url(&spec)) {
        (SourceSpec::Opik(opik), _) => {
            app.opik.show(opik);
            app.opik.fields()
        }
        (SourceSpec::Langfuse(langfuse), _) => {
            app.opik.show_langfuse(langfuse);
            view! { <p>{langfuse.url.clone()}</p> {app.opik.langfuse_keys()} }.into_any()
        }
        (_, Some(url)) => {
            app.source_bucket.show(url, job.bucket());
            app.source_bucket.fields(t!("File", "文件地址"), "")
        }
        _ => {
            let paths = job.source.paths.join(", ");
            let wanted = match paths.is_empty() {
                true => {
                    t!("The job names no source, so choose the files.", "该作业没有指定数据源，请选择文件。")
                }
                false => t!("The job reads {paths}.", "该作业读取 {paths}。"),
            };
            chooser(wanted, t!("Choose files", "选择文件"), true, data)
        }
    };
    let id_map = map_name.clone().map(|name| {
        let wanted = t!("Its id map is {name}.", "它的 ID 对照表是 {name}。");
        chooser(wanted, t!("Choose the id map", "选择 ID 对照表"), false, map)
    });
    let store = spec.destination().map(|store| {
        app.store.show(store.clone(), spec.scope.clone());
        view! { <h3>{t!("Destination", "导入到")}</h3> {app.store.fields()} }
    });
    let needs_map = map_name.is_some();
    let lacks_files = move || takes_files && data.read().is_empty() || needs_map && map.read().is_empty();
    let job = job.clone();
    let start = move || {
        if !untrack(lacks_files) {
            attempt.run(preview(app, job.clone(), data, map));
        }
    };
    let go =
        button(t!("Preview", "预览")).primary().disabled(move || attempt.busy() || lacks_files()).submit();
    let content = view! {
        <h3>{t!("Source", "数据源")}</h3>
        {source}
        {id_map}
        {store}
        {attempt.failure()}
        {ui::dialog_actions(go)}
    };
    ui::form(start, content.into_any())
}

fn chooser(wanted: String, label: String, offers_folder: bool, files: Files) -> AnyView {
    let chosen = move || match &files.read()[..] {
        [] => String::new(),
        [only] => only.name(),
        all => {
            let count = all.len();
            t!("{count} files", "{count} 个文件")
        }
    };
    view! {
        <p>{wanted}</p>
        <div class="actions">
            {file_button(label, false, move |chosen| files.set(chosen))}
            {offers_folder.then(|| file_button(t!("Choose a folder", "选择文件夹"), true, move |chosen| files.set(chosen)))}
            <span class="hint clip" role="status">{ui::words(chosen)}</span>
        </div>
    }
    .into_any()
}

fn bucket_url(spec: &JobSpec) -> Option<&str> {
    let SourceSpec::Files(FileSpec { paths, .. }) = &spec.source else { return None };
    paths.first().map(String::as_str).filter(|url| paths.len() == 1 && bucket::is_url(url))
}

async fn preview(app: App, opened: SavedJob, data: Files, map: Files) -> Result<()> {
    let (files, mut job) = (data.get_untracked(), opened.clone());
    if let Some(file) = map.get_untracked().first() {
        job = job.with_id_table(
            worker::call_with(ReadPeopleMap { name: file.name() }, std::slice::from_ref(file)).await?,
        );
    }
    let mut load = Load { spec: job.spec(), ..Load::default() };
    let is_in_bucket = bucket_url(&load.spec).is_some();
    match &mut load.spec.source {
        SourceSpec::Opik(opik) => {
            let address = untrack(|| app.opik.address());
            app.opik.keys.send(Service::Opik(address.clone())).await?;
            *opik = OpikSpec { query: opik.query.clone(), ..address };
        }
        SourceSpec::Langfuse(langfuse) => app.opik.keys.send(Service::Langfuse(langfuse.clone())).await?,
        SourceSpec::Files(spec) if is_in_bucket => {
            let address = app.source_bucket.unlock().await?;
            (spec.paths, load.bucket) = (vec![address.url], address.settings);
        }
        SourceSpec::Files(spec) => spec.paths = files.iter().map(browser::path_of).collect(),
        _ => {}
    }
    let store = if load.spec.target.take().is_some() { Some(app.store.connect().await?) } else { None };
    if !data.is_disposed() {
        store.into_iter().for_each(|store| app.store.chosen.set(store));
        ui::close_dialog();
        app.draft.open_job(opened, load, &files);
    }
    Ok(())
}
