use std::fs;

use rusqlite::{Connection, params};

use super::openclaw::{header, message};
use super::{START, conversations};
use crate::support::Sandbox;

/// The names and bytes of a folder's files.
fn contents(sandbox: &Sandbox, folder: &str) -> Vec<(String, Vec<u8>)> {
    let files = fs::read_dir(sandbox.path(folder)).unwrap().map(|file| file.unwrap());
    let mut files = Vec::from_iter(
        files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())),
    );
    files.sort();
    files
}

#[track_caller]
fn read_unchanged(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let before = contents(sandbox, folder);
    let run = sandbox.run(&["preview", folder, "--json"]);
    assert!(!run.stderr.contains("[warn]"), "{run:#?}");
    assert!(contents(sandbox, folder) == before, "{folder} has changed");
    conversations(run)
}

#[test]
fn a_database_is_read_with_its_log_and_left_as_it_is() {
    let sandbox = Sandbox::new();
    let live = "live ?#%";
    for folder in [live, "copied", "log only"] {
        fs::create_dir(sandbox.path(folder)).unwrap();
    }
    let database = Connection::open(sandbox.path(live).join("state.db")).unwrap();
    // An older version's tables, which lack some columns.
    let tables = format!(
        "PRAGMA journal_mode = WAL;
        CREATE TABLE sessions (id, source, user_id, parent_session_id, started_at);
        CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content TEXT, timestamp, active);
        INSERT INTO sessions VALUES ('s', 'cli', 'ann', NULL, {START}), ('empty', 'cli', NULL, NULL, {START});
        INSERT INTO messages VALUES (1, 's', 'user', 'old', {START}, 1), (2, 's', 'user', 'rewound', {START}, 0);
        PRAGMA wal_checkpoint(TRUNCATE)"
    );
    database.execute_batch(&tables).unwrap();
    let parts = "\0json:[{\"type\":\"text\",\"text\":\"in the log\"},{\"type\":\"image_url\"}]";
    database
        .execute("INSERT INTO messages VALUES (3, 's', 'user', ?, ?, 1)", params![parts, START + 9])
        .unwrap();
    for (name, bytes) in contents(&sandbox, live) {
        sandbox.write(&format!("copied/{name}"), &bytes);
        if !name.ends_with("-shm") {
            sandbox.write(&format!("log only/{name}"), &bytes);
        }
    }
    for folder in [live, "copied", "log only"] {
        assert_eq!(read_unchanged(&sandbox, folder), ["s (ann): > old | > in the log"], "{folder}");
    }
    database.close().unwrap();
    assert_eq!(read_unchanged(&sandbox, live), ["s (ann): > old | > in the log"]);
}

#[test]
fn openclaws_rows_may_be_compressed_and_its_keys_name_the_person() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("in")).unwrap();
    let database = Connection::open(sandbox.path("in/openclaw-agent.sqlite")).unwrap();
    let tables = "CREATE TABLE session_windows (session_id, session_key);
        CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
        INSERT INTO session_windows VALUES ('a', 'agent:main:telegram:direct:55'), ('b', 'agent:main:cron:1')";
    database.execute_batch(tables).unwrap();
    // A zstd frame of one raw block.
    let reply = message(2, 1, "assistant", "hello").to_string();
    let length = u8::try_from(reply.len()).unwrap();
    let frame = [
        &[0x28, 0xb5, 0x2f, 0xfd, 0x20, length],
        &(u32::from(length) << 3 | 1).to_le_bytes()[..3],
        reply.as_bytes(),
    ]
    .concat();
    database.execute("INSERT INTO transcript_events VALUES ('a', 2, NULL, ?)", [frame]).unwrap();
    // The second session has lost its header.
    for (session, seq, event) in [
        ("a", 0, header("a")),
        ("a", 1, message(1, 0, "user", "hi")),
        ("b", 4, message(5, 4, "user", "task")),
    ] {
        database
            .execute(
                "INSERT INTO transcript_events VALUES (?, ?, ?, NULL)",
                params![session, seq, event.to_string()],
            )
            .unwrap();
    }
    assert_eq!(read_unchanged(&sandbox, "in"), ["a (55): > hi | hello"]);
}

#[test]
fn another_or_a_damaged_database_is_named() {
    let sandbox = Sandbox::new();
    Connection::open(sandbox.path("other.db")).unwrap().execute_batch("CREATE TABLE notes (text)").unwrap();
    sandbox.run(&["preview", "other.db"]).failed(1, "SQLite");
    let mut damaged = fs::read(sandbox.path("other.db")).unwrap();
    damaged[100..].fill(0xff);
    sandbox.write("damaged.db", damaged);
    sandbox.run(&["preview", "damaged.db"]).failed(1, "Cannot read the database damaged.db");
}
