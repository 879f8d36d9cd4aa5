//! The page's worker: runs the core and keeps IndexedDB.
