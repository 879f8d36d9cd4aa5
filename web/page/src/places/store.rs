//! Which store: this browser or a Memory Core, and whose memory in it.

use leptos::prelude::*;
use memferry_core::Result;
use memferry_core::stores::{Destination, Scope};
use memferry_web_protocol::{RelayConfig, Service, TestConnection};

use super::{Keys, filled};
use crate::settings::Setting;
use crate::ui::{self, Attempt, Icon, Tone, button, field, live, when};
use crate::worker;

const DEFAULT_GATEWAY: &str = "http://127.0.0.1:8420";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    pub destination: Destination,
    pub scope: Scope,
}

impl Default for Store {
    fn default() -> Self {
        Self { destination: Destination::local(), scope: Scope::default() }
    }
}

impl Store {
    pub fn is_remote(&self) -> bool {
        !self.destination.is_local()
    }
}

pub fn store_name(store: &Destination) -> String {
    if store.is_local() {
        return t!("This browser", "本浏览器");
    }
    format!("Memory Core · {}", store.address.split("://").last().unwrap_or_default().trim_end_matches('/'))
}

pub fn scope_name(scope: &Scope) -> String {
    let (user, rest) = (scope.normalized().user_id, shared_scope_name(scope));
    t!("user {user}, {rest}", "用户 {user}，{rest}")
}

/// Without the user, for when each person has their own.
pub fn shared_scope_name(scope: &Scope) -> String {
    let (agent, rest) = (scope.normalized().agent_id, team_name(scope));
    t!("agent {agent}, {rest}", "智能体 {agent}，{rest}")
}

/// Without the agent too, for beside a list of who goes where.
pub fn team_name(scope: &Scope) -> String {
    let Scope { team_id, task_id, .. } = scope.normalized();
    match task_id {
        Some(task) => t!("team {team_id}, task {task}", "团队 {team_id}，任务 {task}"),
        None => t!("team {team_id}", "团队 {team_id}"),
    }
}

#[derive(Clone, Copy)]
pub struct StoreForm {
    /// Always this browser at first, so that nothing goes to a server that was not chosen in this visit.
    pub chosen: RwSignal<Store>,
    /// Whether the form is showing a Memory Core.
    pub remote: RwSignal<bool>,
    url: Setting,
    service_id: Setting,
    /// Team, agent, user and task.
    scope: [Setting; 4],
    asks_for_task: bool,
    keys: Keys,
    relay_has_key: bool,
}

/// Goes under a field for one user id, since the filters of that name take several.
pub fn one_id_only(typed: RwSignal<String>) -> AnyView {
    when(
        move || typed.read().contains([',', '，']),
        || {
            let words = t!(
                "This “User id” is for one person, so the comma is taken as a part of their id.",
                "这里的“用户 ID”只能填一位用户，逗号会被当作其 ID 的一部分。"
            );
            ui::notice(Tone::Warning, words)
        },
    )
}

impl StoreForm {
    pub fn new(name: &str, relay: &RelayConfig) -> Self {
        let setting = |part: &str, given: &Option<String>, default: &str| {
            Setting::new(&format!("{name}.{part}"), given.as_deref(), default)
        };
        let form = Self {
            chosen: RwSignal::default(),
            remote: RwSignal::new(false),
            url: setting("url", &relay.memory_url, DEFAULT_GATEWAY),
            service_id: setting("service", &relay.service_id, ""),
            scope: [
                setting("team", &relay.team_id, ""),
                setting("agent", &relay.agent_id, ""),
                setting("user", &relay.user_id, ""),
                setting("task", &relay.task_id, ""),
            ],
            asks_for_task: true,
            keys: Keys::default(),
            relay_has_key: relay.memory_key,
        };
        form.keys.keep_to(move || Service::MemoryCore(form.gateway()));
        form
    }

    /// For a store that is only read, since its memories cannot be chosen by task.
    pub fn without_task(self) -> Self {
        Self { asks_for_task: false, ..self }
    }

    /// One with the same fields and keys, which takes every store that is chosen here, and can be given others.
    pub fn follower(self) -> Self {
        let chosen = RwSignal::default();
        ui::effect(move || chosen.set(self.chosen.get()));
        Self { chosen, ..self }
    }

    /// Shows the chosen store, and opens the dialog that changes it.
    pub fn picker(self, label: String) -> AnyView {
        self.picker_unless(label, false.into())
    }

    /// While this browser `is_unfit`, it shows that no store is chosen, and the dialog opens on Memory Core.
    pub fn picker_unless(self, label: String, is_unfit: Signal<bool>) -> AnyView {
        let is_browser = move || !self.chosen.read().is_remote() && !is_unfit.get();
        let icon = live(move || if is_browser() { Icon::BROWSER } else { Icon::STORE }.view());
        let name = move || match is_unfit.get() {
            true => t!("Choose a store", "选择存储"),
            false => store_name(&self.chosen.read().destination),
        };
        let open = move |_| {
            self.show_chosen();
            self.remote.set(!untrack(is_browser));
            ui::open_dialog(t!("Choose a store", "选择存储"), move || self.dialog());
        };
        view! {
            <button type="button" class="button picker" aria-haspopup="dialog" on:click=open>
                <small>{label}</small>
                " "
                {icon}
                <span class="clip">{ui::words(name)}</span>
                {Icon::DOWN.view()}
            </button>
        }
        .into_any()
    }

    /// A task's store may have been chosen without this form.
    fn show_chosen(self) {
        let Store { destination, scope } = self.chosen.get_untracked();
        if !destination.is_local() {
            self.show(destination, scope);
        }
    }

    /// A saved job may leave the address to a variable, and then the form keeps its own.
    pub fn show(self, destination: Destination, scope: Scope) {
        self.remote.set(true);
        filled(destination.address).into_iter().for_each(|address| self.url.value.set(address));
        self.service_id.value.set(destination.service_id);
        let ids = [scope.team_id, scope.agent_id, scope.user_id, scope.task_id.unwrap_or_default()];
        self.scope.iter().zip(ids).for_each(|(setting, id)| setting.value.set(id));
    }

    fn dialog(self) -> AnyView {
        let attempt = Attempt::new();
        let tested = RwSignal::new(None);
        let test = move || {
            tested.set(None);
            attempt.run(async move {
                tested.try_set(Some(self.connect().await?));
                Ok(())
            });
        };
        let choose = move || {
            attempt.run(async move {
                let store = self.connect().await?;
                if !tested.is_disposed() {
                    self.chosen.set(store);
                    ui::close_dialog();
                }
                Ok(())
            });
        };
        let works = move || self.remote.get() && tested.get() == Some(self.typed());
        let test_button =
            move || button(t!("Test connection", "测试连接")).disabled(move || attempt.busy()).on(test);
        let actions = view! {
            {when(move || self.remote.get(), test_button)}
            {button(t!("Use this store", "使用此存储")).primary().disabled(move || attempt.busy()).submit()}
        };
        let content = view! {
            {self.fields()}
            {attempt.failure()}
            {when(works, || {
                ui::notice(
                    Tone::Good,
                    t!("Connected: the address and the key work.", "连接成功：地址和密钥均有效。"),
                )
            })}
            {ui::dialog_actions(actions.into_any())}
        };
        ui::form(choose, content.into_any())
    }

    pub fn fields(self) -> AnyView {
        let kinds = vec![(false, store_name(&Destination::local())), (true, "Memory Core".to_owned())];
        let details = live(move || {
            if self.remote.get() {
                untrack(|| self.gateway_fields())
            } else {
                ui::hint(t!(
                    "Kept on this device, with nothing to set up. You can search it, export it, or copy it to Memory Core later.",
                    "数据保存在本机，无需任何配置。之后可以搜索、导出，或复制到 Memory Core。"
                ))
            }
        });
        view! { {ui::segments(t!("Kind of store", "存储类型"), self.remote, kinds)} {details} }.into_any()
    }

    fn gateway_fields(self) -> AnyView {
        let labels = [
            t!("Team id", "团队 ID"),
            t!("Agent id", "智能体 ID"),
            t!("User id", "用户 ID"),
            // Memory Core's field, which has nothing to do with memferry's tasks.
            "task_id".to_owned(),
        ];
        let unset =
            ["default".to_owned(), "default".to_owned(), "default".to_owned(), t!("Optional", "选填")];
        let id = |((label, setting), unset): ((String, Setting), String)| {
            field(label, setting.value).placeholder(unset).view()
        };
        view! {
            <div class="fields">
                {field(t!("Address", "地址"), self.url.value).placeholder(DEFAULT_GATEWAY).required().view()}
                {field(t!("Service id", "服务 ID"), self.service_id.value)
                    .hint(t!("A typo here opens a new, empty store.", "填错会得到一个新的空存储。"))
                    .required()
                    .view()}
            </div>
            {self.keys.api_key_field(self.relay_has_key)}
            <div class="fields narrow">
                {labels.into_iter().zip(self.scope).zip(unset).take(if self.asks_for_task { 4 } else { 3 }).map(id).collect_view()}
            </div>
            {self.asks_for_task.then(|| one_id_only(self.scope[2].value))}
            {ui::hint(t!(
                "Memory Core's own web panel shows only what is stored under the user id of the agent's owner.",
                "Memory Core 自带的管理面板只显示智能体所有者的用户 ID 下的数据。"
            ))}
        }
        .into_any()
    }

    fn gateway(self) -> Destination {
        Destination { address: self.url.get(), service_id: self.service_id.get() }
    }

    fn typed(self) -> Store {
        if !self.remote.get() {
            return Store::default();
        }
        // A blank id stays blank: a memory that names its own user or agent then keeps it.
        let [team_id, agent_id, user_id, task] = self.scope.map(Setting::get);
        Store {
            destination: self.gateway(),
            scope: Scope { team_id, agent_id, user_id, task_id: filled(task) },
        }
    }

    /// Gives the store that the form describes, once it has answered.
    pub async fn connect(self) -> Result<Store> {
        let store = untrack(|| self.typed());
        if store.is_remote() {
            self.keys.send(Service::MemoryCore(store.destination.clone())).await?;
            worker::call(TestConnection {
                store: store.destination.clone(),
                scope: store.scope.normalized(),
            })
            .await?;
            [self.url, self.service_id].into_iter().chain(self.scope).for_each(Setting::remember);
        }
        Ok(store)
    }
}
