//! A list with nothing in it.

use leptos::prelude::*;

use crate::route::Route;
use crate::ui::{self, Icon, button};

pub fn nothing_here(searching: bool, title: String) -> AnyView {
    if searching {
        let advice = t!("Try other words.", "换个关键词试试。");
        return ui::empty(Icon::SEARCH, t!("Nothing matches", "没有匹配的内容"), advice, ui::nothing());
    }
    let import = button(t!("Import something", "去导入")).on(|| Route::Start.open());
    ui::empty(Icon::CHAT, title, t!("What you import will show up here.", "导入的内容会显示在这里。"), import)
}
