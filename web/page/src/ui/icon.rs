//! Line icons on a 24-unit grid, and the ferry mark.

use leptos::prelude::*;

/// The outline of an icon, as an SVG path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Icon(&'static str);

impl Icon {
    pub const ALERT: Self = Self(
        "M12 9.5v4m0 3.4v.1M10.3 4.6 2.9 17.5a2 2 0 0 0 1.7 3h14.8a2 2 0 0 0 1.7-3L13.7 4.6a2 2 0 0 0-3.4 0Z",
    );
    pub const BACK: Self = Self("m14.5 6-6 6 6 6");
    pub const BROWSER: Self = Self(
        "M5 4.5h14a2 2 0 0 1 2 2v11a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2v-11a2 2 0 0 1 2-2ZM3 9.5h18M6.5 7h.1m2.4 0h.1",
    );
    pub const CHAT: Self =
        Self("M7 4.5h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3h-5.5L7 20v-3.5a3 3 0 0 1-3-3v-6a3 3 0 0 1 3-3Z");
    pub const CHECK: Self = Self("m5 12.5 4.5 4.5L19 7.5");
    pub const CLOSE: Self = Self("m6 6 12 12M18 6 6 18");
    pub const CLOUD: Self = Self("M7 18.5a4.5 4.5 0 0 1-.6-8.96 6 6 0 0 1 11.5 1.05A4 4 0 0 1 17.5 18.5Z");
    pub const CODE: Self = Self("m8.5 7-5 5 5 5m7-10 5 5-5 5");
    pub const COPY: Self = Self(
        "M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2Zm-5.5 6A1.5 1.5 0 0 1 4 13.5V6a2 2 0 0 1 2-2h7.5A1.5 1.5 0 0 1 15 5.5",
    );
    pub const DOWN: Self = Self("m7 10 5 5 5-5");
    pub const DOWNLOAD: Self =
        Self("M12 4v11m-4.5-4.5L12 15l4.5-4.5M4 16v2a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-2");
    pub const FILE: Self =
        Self("M13.5 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8.5Zm0 0v5.5H19M9 13h6m-6 4h4");
    pub const FILTER: Self = Self("M4 7h16M7 12h10m-7 5h4");
    pub const FORWARD: Self = Self("m9.5 6 6 6-6 6");
    pub const HIDDEN: Self = Self(
        "m4 4 16 16M9.5 5.9A9 9 0 0 1 12 5.5c6 0 9.5 6.5 9.5 6.5a17 17 0 0 1-2.5 3.3m-3 2.2a8.5 8.5 0 0 1-4 1c-6 0-9.5-6.5-9.5-6.5a17 17 0 0 1 3.8-4.5m3.7 2.5a2.8 2.8 0 0 0 4 4",
    );
    pub const IMPORT: Self = Self("M3 12h11m-4-4.5 4.5 4.5-4.5 4.5M14 4h4a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2h-4");
    pub const INFO: Self = Self("M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Zm0 8.5V16m0-8v.1");
    pub const LINK: Self = Self(
        "M10 14a4.2 4.2 0 0 0 6 0l3-3a4.24 4.24 0 0 0-6-6l-1 1m2 4a4.2 4.2 0 0 0-6 0l-3 3a4.24 4.24 0 0 0 6 6l1-1",
    );
    pub const LIST: Self =
        Self("m4 6.5 1.5 1.5L8 5.5m-4 7L5.5 14 8 11.5M5 18.5h2M11.5 7H20m-8.5 5.8H20m-8.5 5.7H20");
    pub const LOCK: Self = Self(
        "M7 10.5h10a2 2 0 0 1 2 2V18a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2v-5.5a2 2 0 0 1 2-2Zm1 0V8a4 4 0 0 1 8 0v2.5",
    );
    pub const MOON: Self = Self("M20 14.2A8.3 8.3 0 0 1 9.8 4 8.3 8.3 0 1 0 20 14.2Z");
    pub const MORE: Self = Self("M5.5 12h.1m6.4 0h.1m6.3 0h.1");
    pub const PAUSE: Self = Self("M9 5.5v13m6-13v13");
    pub const PLAY: Self = Self("M7.5 5v14L19 12Z");
    pub const SEARCH: Self = Self("M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13ZM20 20l-4.8-4.8");
    pub const SHIELD: Self =
        Self("M12 3 5 5.8v5.7c0 4.3 2.8 7.7 7 9.5 4.2-1.8 7-5.2 7-9.5V5.8Zm-3 9 2.2 2.2L15 10");
    pub const SLIDERS: Self =
        Self("M4 8h9m4 0h3M4 16h3m4 0h9M15 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4Zm-6 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4Z");
    pub const STORE: Self = Self(
        "M12 3.5c4.4 0 7.5 1.2 7.5 2.8S16.4 9 12 9 4.5 7.9 4.5 6.3 7.6 3.5 12 3.5ZM4.5 6.3v11.4c0 1.6 3.1 2.8 7.5 2.8s7.5-1.2 7.5-2.8V6.3M4.5 12c0 1.6 3.1 2.8 7.5 2.8s7.5-1.2 7.5-2.8",
    );
    pub const SUN: Self = Self(
        "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8Zm0-5v1.5m0 15V21m-9-9h1.5m15 0H21M5.6 5.6l1.1 1.1m10.6 10.6 1.1 1.1m0-12.8-1.1 1.1M6.7 17.3l-1.1 1.1",
    );
    pub const TARGET: Self = Self("M12 5a7 7 0 1 0 0 14 7 7 0 0 0 0-14Zm0-2.5v5m0 9v5M2.5 12h5m9 0h5");
    pub const TRASH: Self = Self("M4 7h16M9 7V4.5h6V7m3 0-.8 11.2a2 2 0 0 1-2 1.8H8.8a2 2 0 0 1-2-1.8L6 7");
    pub const UNDO: Self = Self("M8.5 5 4 9.5 8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H11");

    pub fn view(self) -> AnyView {
        drawing("icon", "0 0 24 24", self.0)
    }
}

/// A speech bubble for a cabin, on a hull.
pub fn ferry() -> AnyView {
    drawing(
        "ferry",
        "4 8 24 16.5",
        "M9.5 8h9a2.5 2.5 0 0 1 2.5 2.5V13a2.5 2.5 0 0 1-2.5 2.5H10L7 18v-7.5A2.5 2.5 0 0 1 9.5 8Z\
         M10.5 10.6a1.2 1.2 0 1 0 .01 0Zm3.5 0a1.2 1.2 0 1 0 .01 0Zm3.5 0a1.2 1.2 0 1 0 .01 0Z\
         M4 19.5h9.5l2.5-2.2h12l-4.5 7.2H6Z",
    )
}

fn drawing(class: &'static str, frame: &'static str, outline: &'static str) -> AnyView {
    view! { <svg class=class viewBox=frame aria-hidden="true"><path d=outline /></svg> }.into_any()
}
