//! The pane that explains the preview, and changes how it is made.

use leptos::prelude::*;
use memferry_web_protocol::{Cancel, RawOf, Work};
use web_sys::KeyboardEvent;

use super::{Panel, fields, left_out, raw, rules};
use crate::app::App;
use crate::parts::reader::Reader;
use crate::ui::{self, Icon, button, live, when};
use crate::{browser, worker};

fn name(panel: Panel) -> (Icon, String) {
    match panel {
        Panel::Trace => (Icon::CODE, t!("Raw record", "原始记录")),
        Panel::LeftOut => (Icon::HIDDEN, t!("Left out", "略去的内容")),
        Panel::Rules => (Icon::SLIDERS, t!("Rules", "规则")),
        Panel::Fields => (Icon::TARGET, t!("Fields", "字段")),
    }
}

pub fn buttons(app: App) -> AnyView {
    let shown = app.draft.view.panel;
    let toggle = move |panel| {
        let (icon, name) = name(panel);
        let is_open = move || shown.get() == Some(panel);
        button(name)
            .quiet()
            .icon(icon)
            .expanded(is_open)
            .on(move || if is_open() { shown.set(None) } else { app.draft.view.open(panel) })
    };
    let panels = [Panel::Trace, Panel::LeftOut, Panel::Rules, Panel::Fields];
    view! { <div class="panel-buttons">{panels.into_iter().map(toggle).collect_view()}</div> }.into_any()
}

pub fn pane(app: App, reader: Reader) -> AnyView {
    let view = &app.draft.view;
    let panel = ui::memo(|| view.panel.get());
    // The trace follows the open conversation, except while fields are being pointed out in it.
    let mut before = None;
    ui::effect(move || {
        let opened = reader.opened.get();
        let moved = std::mem::replace(&mut before, opened.clone()).is_some();
        if moved && panel.get_untracked() != Some(Panel::Fields) {
            view.raw.set(None);
        }
    });
    let close = move || {
        let selected = matches!(view.raw.get_untracked(), Some(RawOf::Message { .. }));
        let back_to =
            if selected { ".bubble[aria-pressed='true']" } else { ".panel-buttons [aria-expanded='true']" };
        browser::focus_after(back_to, || view.panel.set(None));
    };
    live(move || {
        let Some(panel) = panel.get() else { return ui::nothing() };
        let content = untrack(|| match panel {
            Panel::Trace => raw::panel(app, reader),
            Panel::LeftOut => left_out::panel(app, reader),
            Panel::Rules => rules::panel(app),
            Panel::Fields => fields::panel(app, reader),
        });
        let escape = move |event: KeyboardEvent| {
            if event.key() == "Escape" {
                close();
            }
        };
        view! {
            <section class="pane inspector" aria-labelledby="inspector-title" on:keydown=escape>
                <div class="pane-head">
                    <h2 id="inspector-title" class="grow" tabindex="-1">{name(panel).1}</h2>
                    {when(move || app.draft.rereading.get(), rereading)}
                    {ui::icon_button(Icon::CLOSE, t!("Close the pane", "关闭面板")).on(close)}
                </div>
                <div class="pane-body stack" role="group" aria-labelledby="inspector-title" tabindex="0">
                    {content}
                </div>
            </section>
        }
        .into_any()
    })
}

fn rereading() -> AnyView {
    let stop = button(t!("Stop", "停止")).quiet().on(|| worker::send(Cancel(Work::Load)));
    view! {
        <div class="loading"><span class="spinner"></span>{t!("Reading again…", "正在重新读取…")} {stop}</div>
    }
    .into_any()
}
