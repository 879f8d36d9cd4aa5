//! How much this browser holds, whether it will keep it, and clearing it.

use leptos::prelude::*;
use memferry_web_protocol::{ClearStorage, MeasureStorage, Storage};

use crate::app::App;
use crate::format::{self, number};
use crate::ui::{self, Attempt, Icon, Tone};
use crate::{browser, worker};

pub fn in_a_line(storage: &Storage) -> String {
    let held = [format::conversations(storage.conversations), format::memories(storage.memories)].join(" · ");
    if storage.persistent || storage.messages + storage.memories == 0 {
        return held;
    }
    t!(
        "{held} · The browser may clear them if it runs short of space.",
        "{held} · 空间不足时，浏览器可能会清除这些数据。"
    )
}

pub fn button(app: App) -> AnyView {
    let title = || t!("Storage", "存储空间");
    ui::button(title()).quiet().icon(Icon::STORE).on(move || ui::open_dialog(title(), move || dialog(app)))
}

fn dialog(app: App) -> AnyView {
    let refused = RwSignal::new(false);
    let storage = worker::query(move || {
        app.tasks.stores_changed.track();
        Some(MeasureStorage)
    });
    let keep = move || {
        Attempt::detached(async move {
            refused.try_set(!browser::keep_storage().await);
            app.tasks.stores_changed.notify();
            Ok(())
        });
    };
    let persistent = move || storage.map(|storage| storage.persistent);
    let promise = ui::live(move || match (persistent(), refused.get()) {
        (None, _) => ui::nothing(),
        (Some(true), _) => ui::notice(
            Tone::Good,
            t!(
                "The browser will keep this until you clear it.",
                "浏览器会一直保留这些数据，直到你清除为止。"
            ),
        ),
        (Some(false), false) => ui::notice(
            Tone::Warning,
            t!(
                "The browser has not promised to keep this, and may clear it if it runs short of space.",
                "浏览器尚未承诺保留这些数据，空间不足时可能会将其清除。"
            ),
        ),
        (Some(false), true) => ui::notice(
            Tone::Bad,
            t!(
                "The browser will not promise to keep this; export a backup of anything that matters.",
                "浏览器拒绝承诺保留这些数据；重要内容请导出备份。"
            ),
        ),
    });
    view! {
        {storage.show(figures)}
        {promise}
        <div class="actions end">
            {ui::when(
                move || persistent() == Some(false),
                move || ui::button(t!("Ask to keep it", "请求长期保留")).on(keep),
            )}
            {ui::button(t!("Clear…", "清空…")).icon(Icon::TRASH).on(move || clear(app))}
        </div>
    }
    .into_any()
}

fn figures(storage: &Storage) -> AnyView {
    let mut rows = vec![
        (t!("Conversations", "对话"), number(storage.conversations)),
        (t!("Messages", "消息"), number(storage.messages)),
        (t!("Memories", "记忆"), number(storage.memories)),
    ];
    rows.extend(storage.used.map(|used| (t!("Space used", "已用空间"), format::bytes(used))));
    rows.extend(storage.quota.map(|quota| (t!("Space allowed", "可用配额"), format::bytes(quota))));
    ui::facts(rows)
}

fn clear(app: App) {
    let consequence = t!(
        "This deletes every conversation, memory and task kept in this browser, for good. Memory Core is not touched, but imports into it can no longer be undone from here.",
        "这会永久删除本浏览器中的全部对话、记忆和任务。Memory Core 不受影响，但此前导入到其中的内容将无法再从这里撤销。"
    );
    ui::confirm(
        t!("Clear this browser?", "清空本浏览器？"),
        consequence,
        t!("Clear everything", "全部清空"),
        move || {
            Attempt::detached(async move {
                worker::call(ClearStorage).await?;
                app.tasks.refresh();
                ui::toast(t!("This browser is empty.", "本浏览器已清空。"));
                Ok(())
            });
        },
    );
}
