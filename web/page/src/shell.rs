//! The frame around every screen: the mark, the navigation, and the language and theme switches.

use leptos::prelude::*;
use memferry_core::Language;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;

use crate::app::App;
use crate::format::number;
use crate::route::{self, Route};
use crate::ui::{self, Icon, Tone, button, icon_button, live};
use crate::{browser, language, screens, settings};

pub fn shell(app: App) -> AnyView {
    let preferred =
        settings::load("language").or_else(|| window().navigator().language()).unwrap_or_default();
    let language = RwSignal::new(language::from_tag(&preferred));
    let route = RwSignal::new(Route::current());
    route::keep_token_current();
    window_event_listener(leptos::ev::hashchange, move |_| {
        route::keep_token_current();
        ui::close_dialog();
        route.set(Route::current());
        browser::focus_soon("h1");
    });
    let dark = darkness();
    let dragging = screens::accept_drops(app);

    let frame = live(move || {
        language::set(language.get());
        browser::set_root_attribute("lang", language::tag(language.get()));
        let screen = live(move || {
            let route = route.get();
            document().set_title(&format!("{} · memferry", entry(&route).1));
            untrack(|| screens::show(app, route))
        });
        view! {
            <div class="shell" class:dragging=dragging>
                <header class="top">
                    <span class="brand">{ui::ferry()}"memferry"</span>
                    {navigation(app, route)}
                    {language_switch(language)}
                    {theme_switch(dark)}
                </header>
                <main tabindex="-1">{problems(app)} {slow_service(app)} {screen}</main>
            </div>
        }
        .into_any()
    });
    view! { {frame} {ui::dialog_host(move || slow_service(app))} {ui::message_host()} }.into_any()
}

fn problems(app: App) -> AnyView {
    live(move || match app.problems.get().as_slice() {
        [] => ui::nothing(),
        problems => {
            view! { <div class="problems">{problems.iter().map(ui::failure).collect_view()}</div> }.into_any()
        }
    })
}

fn slow_service(app: App) -> AnyView {
    let origin = ui::memo(move || app.slow_service.get());
    live(move || {
        let Some(origin) = origin.get() else { return ui::nothing() };
        let words = t!(
            "{origin} is slow to answer. memferry is still waiting; check that it is running.",
            "{origin} 迟迟没有响应。memferry 仍在等待；请确认它正在运行。"
        );
        view! { <div class="problems" role="status">{ui::notice(Tone::Warning, words)}</div> }.into_any()
    })
}

fn entry(route: &Route) -> (Icon, String) {
    match route {
        Route::Start | Route::Import => (Icon::IMPORT, t!("Import", "导入")),
        Route::Browse => (Icon::CHAT, t!("Browse", "浏览")),
        Route::Export => (Icon::DOWNLOAD, t!("Export", "导出")),
        Route::Tasks | Route::Task(_) => (Icon::LIST, t!("Tasks", "任务")),
    }
}

fn navigation(app: App, route: RwSignal<Route>) -> AnyView {
    let active = ui::memo(move || app.tasks.active());
    let link = |section: Route| {
        let (icon, name) = entry(&section);
        let count = (section == Route::Tasks).then(|| {
            live(move || match active.get() {
                0 => ui::nothing(),
                count => ui::badge(Tone::Active, number(count)),
            })
        });
        let target = section.clone();
        let href = ui::derived(move || {
            if target == Route::Import { app.draft.route() } else { target.clone() }.href()
        });
        let current = ui::derived(move || (route.get().section() == section).then(|| "page".to_owned()));
        view! { <a href=href aria-current=current>{icon.view()} {name} {count}</a> }
    };
    let sections = [Route::Import, Route::Browse, Route::Export, Route::Tasks];
    view! { <nav aria-label=t!("Main", "主导航")>{sections.into_iter().map(link).collect_view()}</nav> }
        .into_any()
}

fn language_switch(chosen: RwSignal<Language>) -> AnyView {
    let (other, name) = match language::current() {
        Language::En => (Language::Zh, "中文"),
        Language::Zh => (Language::En, "English"),
    };
    let switch = button(name.to_owned()).quiet().on(move || {
        settings::save("language", language::tag(other));
        chosen.set(other);
        browser::focus_soon("#language button");
    });
    view! { <span id="language" lang=language::tag(other)>{switch}</span> }.into_any()
}

/// Whether the page is dark. It follows the system until the switch is used.
fn darkness() -> RwSignal<bool> {
    let chosen = settings::load("theme");
    let system = window().match_media("(prefers-color-scheme: dark)").ok().flatten();
    let dark = RwSignal::new(system.as_ref().is_some_and(|query| query.matches()));
    if let Some(theme) = chosen {
        browser::set_root_attribute("data-theme", &theme);
        dark.set(theme == "dark");
    } else if let Some(query) = system {
        let watched = query.clone();
        let changed = Closure::<dyn Fn()>::new(move || {
            if settings::load("theme").is_none() {
                dark.set(watched.matches());
            }
        });
        query.set_onchange(Some(changed.into_js_value().unchecked_ref()));
    }
    dark
}

fn theme_switch(dark: RwSignal<bool>) -> AnyView {
    let switch = live(move || {
        let (theme, icon, label) = if dark.get() {
            ("light", Icon::SUN, t!("Switch to the light theme", "切换到浅色主题"))
        } else {
            ("dark", Icon::MOON, t!("Switch to the dark theme", "切换到深色主题"))
        };
        icon_button(icon, label).on(move || {
            settings::save("theme", theme);
            browser::set_root_attribute("data-theme", theme);
            dark.set(theme == "dark");
            browser::focus_soon("#theme button");
        })
    });
    view! { <span id="theme">{switch}</span> }.into_any()
}
