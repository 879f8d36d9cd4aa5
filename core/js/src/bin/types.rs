//! Prints the TypeScript declarations of everything that crosses the boundary.

use std::collections::BTreeMap;

use memferry_core::checkpoint::{Forgotten, Task};
use memferry_core::conversation::{Exclusions, Filter, Options};
use memferry_core::job::MemorySettings;
use memferry_core::monitor::Event;
use memferry_core::sources::{langfuse, opik};
use memferry_core::stores::memory_core::Connection;
use memferry_core::stores::{Scope, WriteOptions};
use memferry_core::sync::{
    Erased, ForgetPlan, MemoriesOfTask, People, UndoMemories, UndoPlan, UndoSelection, Undone,
};
use memferry_core::{Error, Language};
use memferry_js::results::{Imported, ImportedMemories, Overview, PreviewedConversation, Verified};
use memferry_js::steps::Said;
use ts_rs::{Config, TS, TypeVisitor};

fn main() {
    let mut types = Declarations { config: Config::new().with_large_int("number"), found: BTreeMap::new() };
    types.visit::<(Options, Filter, Exclusions, opik::Settings, opik::Query, langfuse::Settings)>();
    types.visit::<(Connection, Scope, People, WriteOptions, MemorySettings)>();
    types
        .visit::<(Imported, ImportedMemories, Verified, Task, UndoSelection, UndoPlan, UndoMemories, Undone)>(
        );
    types.visit::<(Overview, PreviewedConversation, Said, Event, Error, Language, MemoriesOfTask)>();
    types.visit::<(ForgetPlan, Erased, Forgotten)>();
    println!("// Generated from the Rust types by `cargo xtask package`.");
    types.found.values().for_each(|declaration| println!("\n{declaration}"));
}

struct Declarations {
    config: Config,
    /// By Rust's full name, so that two types with one short name clash in `tsc` rather than hide each other.
    found: BTreeMap<&'static str, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() {
            let declaration = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&self.config));
            if self.found.insert(std::any::type_name::<T>(), declaration).is_some() {
                return;
            }
            T::visit_dependencies(self);
        }
        T::visit_generics(self);
    }
}
