//! A data folder comes back as it was, and a bad archive leaves nothing behind.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, SystemTime};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rusqlite::Connection;
use sha2::{Digest, Sha256};
use tar::EntryType;
use walkdir::WalkDir;

use crate::bucket::{Bucket, Fault};
use crate::support::{Harbour, Run, Sandbox, memory};

const CURSOR: &str = "live/.metadata/checkpoint.json";

/// The data folder `live`, whose database is open and has its rows only in the write-ahead log.
fn live(sandbox: &Sandbox) -> Connection {
    let long = format!("live/profiles/{0}/{0}.md", "画像 ".repeat(12));
    for (name, content) in [
        (CURSOR, r#"{"rows": 0}"#),
        ("live/conversations/day.jsonl", "{}\n"),
        ("live/notes-wal", "no database's"),
        ("live/odd\\ name\n.md", "odd"),
        ("live/persona.md", ""),
        (&long, "喜欢绿茶"),
    ] {
        write_long_ago(sandbox, name, content);
    }
    fs::create_dir_all(sandbox.path("live/scene_blocks")).unwrap();
    fs::create_dir_all(sandbox.path("live/.a")).unwrap();
    // Its name sorts before the cursor's, so only its kind can put it last.
    let database = Connection::open(sandbox.path("live/.a/vectors.db")).unwrap();
    let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE said(text); INSERT INTO said VALUES ('tea')";
    database.execute_batch(setup).unwrap();
    database
}

fn write_long_ago(sandbox: &Sandbox, name: &str, content: &str) {
    fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    sandbox.write(name, content);
    let time = SystemTime::UNIX_EPOCH + Duration::new(1_600_000_000, 12_345_000);
    File::open(sandbox.path(name)).unwrap().set_modified(time).unwrap();
}

fn run(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

/// Everything but the databases.
fn tree(folder: &Path) -> BTreeMap<PathBuf, (Option<Vec<u8>>, SystemTime)> {
    let paths = WalkDir::new(folder).min_depth(1).into_iter().map(|entry| entry.unwrap().into_path());
    let describe = |path: PathBuf| {
        let facts = (fs::read(&path).ok(), path.metadata().unwrap().modified().unwrap());
        (path.strip_prefix(folder).unwrap().to_owned(), facts)
    };
    paths.filter(|path| !path.to_string_lossy().contains("vectors.db")).map(describe).collect()
}

fn rows(sandbox: &Sandbox, folder: &str) -> i64 {
    let database = Connection::open(sandbox.path(folder).join(".a/vectors.db")).unwrap();
    assert_eq!(
        database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
        "ok"
    );
    database.query_row("SELECT count(*) FROM said", [], |row| row.get(0)).unwrap()
}

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_folder_comes_back_with_its_times_and_only_its_owner_can_read_it() {
    let sandbox = Sandbox::new();
    let _open = live(&sandbox);
    let taken = run(&sandbox, "snapshot live --to snapshots --json").succeeded().json().remove(0);
    let archive = taken["path"].as_str().unwrap();
    assert!(archive.contains("/snapshots/snapshot_2") && archive.ends_with("Z.tar.gz"), "{archive}");
    assert_eq!(taken["files"], 7);

    let restored =
        sandbox.run(&["restore", archive, "--to", "new/data", "--json"]).succeeded().json().remove(0);
    assert!(["taken_at", "files", "bytes"].iter().all(|key| restored[key] == taken[key]), "{restored}");
    assert_eq!(tree(&sandbox.path("new/data")), tree(&sandbox.path("live")));
    assert_eq!(names(&sandbox, "new/data/.a"), ["vectors.db"]);
    for entry in WalkDir::new(sandbox.path("new/data")).into_iter().chain(WalkDir::new(archive)) {
        assert_eq!(entry.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    assert_eq!(rows(&sandbox, "new/data"), 1);
    assert_eq!(names(&sandbox, "."), ["live", "new", "snapshots"]);
}

#[test]
fn a_snapshot_goes_to_a_bucket_and_back() {
    let (sandbox, bucket) = (Sandbox::new(), Bucket::default());
    let (_open, _server) = (live(&sandbox), bucket.serve_to(&sandbox));
    let taken = run(&sandbox, "snapshot live --to s3://backups/nightly --json").succeeded().json().remove(0);
    let url = taken["path"].as_str().unwrap();
    assert!(url.starts_with("s3://backups/nightly/snapshot_"), "{url}");
    run(&sandbox, &format!("restore {url} --dry-run")).succeeded();
    run(&sandbox, &format!("restore {url} --to new")).succeeded();
    assert_eq!(tree(&sandbox.path("new")), tree(&sandbox.path("live")));

    bucket.state().fault = Some((0, Fault::Outage));
    run(&sandbox, "snapshot live --to s3://backups/a.tar.gz --retries 0").failed(1, "HTTP 500");
    assert_eq!(names(&sandbox, "."), ["live", "new"]);
}

#[test]
fn under_load_no_cursor_is_broken_or_ahead_of_its_rows() {
    let sandbox = Sandbox::new();
    let (database, cursor, stop) = (live(&sandbox), sandbox.path(CURSOR), &AtomicBool::new(false));
    let runs = thread::scope(|scope| {
        scope.spawn(move || {
            for count in (2..).take_while(|_| !stop.load(Ordering::Relaxed)) {
                database.execute("INSERT INTO said VALUES ('more')", []).unwrap();
                // Half of the time it is half written.
                let mut file = File::create(&cursor).unwrap();
                for half in [r#"{"rows": "#.to_owned(), format!("{count}}}")] {
                    file.write_all(half.as_bytes()).unwrap();
                    thread::sleep(Duration::from_millis(1));
                }
            }
        });
        let runs: Vec<_> =
            (0..6).map(|night| run(&sandbox, &format!("snapshot live --to {night}.tgz"))).collect();
        stop.store(true, Ordering::Relaxed);
        runs
    });
    for (night, taken) in runs.into_iter().enumerate() {
        assert_eq!(taken.succeeded().stderr, "");
        run(&sandbox, &format!("restore {night}.tgz --to {night}")).succeeded();
        let cursor = sandbox.read(&CURSOR.replace("live", &night.to_string()));
        let cursor: serde_json::Value = serde_json::from_str(&cursor).unwrap();
        assert!(cursor["rows"].as_i64().unwrap() <= rows(&sandbox, &night.to_string()));
    }
}

#[test]
fn links_are_followed_and_what_is_odd_is_reported() {
    let sandbox = Sandbox::new();
    drop(live(&sandbox));
    write_long_ago(&sandbox, "elsewhere/users.json", "{ broken");
    symlink(sandbox.path("elsewhere"), sandbox.path("live/metadata")).unwrap();
    symlink(sandbox.path("gone"), sandbox.path("live/dangling")).unwrap();
    let warnings = run(&sandbox, "snapshot live --to a.tgz").succeeded().stderr;
    assert!(
        warnings.contains("users.json is not valid JSON") && warnings.contains("dangling is neither"),
        "{warnings}"
    );
    run(&sandbox, "restore a.tgz --to new").succeeded();
    assert!(!sandbox.path("new/metadata").is_symlink());
    assert_eq!((&*sandbox.read("new/metadata/users.json"), rows(&sandbox, "new")), ("{ broken", 1));
}

#[test]
fn a_snapshot_that_cannot_be_right_is_not_made() {
    let sandbox = Sandbox::new();
    drop(live(&sandbox));
    run(&sandbox, "snapshot nowhere --to a.tgz").failed(1, "Cannot read nowhere");
    run(&sandbox, "snapshot live/profiles --to a.tgz").failed(1, "holds no SQLite database");
    run(&sandbox, "snapshot live --to live/snapshots/").failed(2, "inside the data folder");
    sandbox.write("a.tgz", "last night's");
    sandbox.write("live/damaged.db", b"SQLite format 3\0".repeat(100));
    run(&sandbox, "snapshot live --to a.tgz").failed(1, "damaged.db");
    assert_eq!(sandbox.read("a.tgz"), "last night's");
    assert_eq!(names(&sandbox, "."), ["a.tgz", "live"]);
}

#[test]
fn a_folder_of_snapshots_means_its_newest() {
    let harbour = Harbour::new(&[]);
    let sandbox = &harbour.sandbox;
    drop(live(sandbox));
    for note in ["older", "newer"] {
        sandbox.write("live/note.txt", note);
        run(sandbox, "snapshot live --to nights").succeeded();
    }
    run(sandbox, "restore nights").failed(2, "add --to");
    run(sandbox, "restore nights --to new").succeeded();
    assert_eq!(sandbox.read("new/note.txt"), "newer");
    run(sandbox, "restore new --to other").failed(2, "holds no snapshot");
    run(sandbox, "snapshot live --to nights/monday.tgz").succeeded();
    run(sandbox, "restore nights --to other").failed(2, "holds 3 snapshots");
}

#[test]
fn a_snapshot_is_known_by_its_content_and_goes_whole_into_an_empty_folder() {
    let harbour = Harbour::new(&[]);
    let sandbox = &harbour.sandbox;
    drop(live(sandbox));
    run(sandbox, "snapshot live --to a.tgz").succeeded();
    fs::rename(sandbox.path("a.tgz"), sandbox.path("a")).unwrap();
    sandbox.write_lines("memories.jsonl", &[memory("ann", "Likes tea")]);
    let before = tree(&sandbox.path("live"));
    for (line, status, cause) in [
        ("import a", 1, "is a snapshot of a Gateway's data folder; put it back"),
        ("preview a", 1, "memferry restore FILE --to"),
        ("restore a", 2, "add --to"),
        ("restore a --to live", 2, "not an empty folder"),
        ("restore a --to live --dry-run", 2, "not an empty folder"),
        ("restore a --to a", 2, "not an empty folder"),
        ("restore a --to new --person ann", 2, "restored whole"),
        ("restore a a --to new", 2, "one snapshot"),
        ("restore memories.jsonl --to new", 1, "not a snapshot"),
    ] {
        run(sandbox, line).failed(status, cause);
    }
    run(sandbox, "restore a --to new --dry-run").succeeded();
    assert!(!sandbox.path("new").exists() && harbour.stored().is_empty());
    assert_eq!(tree(&sandbox.path("live")), before);

    sandbox.write("a", unzip(&fs::read(sandbox.path("a")).unwrap()));
    fs::create_dir_all(sandbox.path("volume/lost+found")).unwrap();
    run(sandbox, "restore a --to volume").succeeded();
    assert_eq!(rows(sandbox, "volume"), 1);
}

fn unzip(bytes: &[u8]) -> Vec<u8> {
    let mut tar = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut tar).unwrap();
    tar
}

fn zip(bytes: &[u8]) -> Vec<u8> {
    let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
    zipped.write_all(bytes).unwrap();
    zipped.finish().unwrap()
}

#[track_caller]
fn is_refused(archive: &[u8], cause: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("a.tgz", archive);
    fs::create_dir(sandbox.path("empty")).unwrap();
    for place in ["--to new/data", "--to empty", "--dry-run --to empty"] {
        run(&sandbox, &format!("restore a.tgz {place}")).failed(1, cause);
        assert_eq!(names(&sandbox, "."), ["a.tgz", "empty"]);
        assert!(names(&sandbox, "empty").is_empty());
    }
}

#[test]
fn a_cut_or_damaged_archive_leaves_nothing() {
    let sandbox = Sandbox::new();
    drop(live(&sandbox));
    run(&sandbox, "snapshot live --to a.tgz").succeeded();
    let good = fs::read(sandbox.path("a.tgz")).unwrap();
    for at in [20, good.len() / 2, good.len() - 6, good.len() - 1] {
        let mut flipped = good.clone();
        flipped[at] ^= 0x55;
        is_refused(&flipped, "a.tgz");
        is_refused(&good[..at], "damaged");
    }
    is_refused(&[&good[..], b"and more"].concat(), "damaged");

    // Sound as gzip and as tar, so that only the checksums can tell.
    let mut tar = unzip(&good);
    let find = |tar: &[u8], text: &[u8]| tar.windows(text.len()).position(|window| window == text).unwrap();
    is_refused(&zip(&tar[..find(&tar, b"SHA256SUMS")]), "damaged");
    let at = find(&tar, b"no database's");
    tar[at] = b'N';
    is_refused(&zip(&tar), "damaged");
}

/// An archive with the right checksums, whatever its entries are.
fn archive_of(version: u32, entries: &[(&str, EntryType)]) -> Vec<u8> {
    let (mut tar, mut checksums) = (tar::Builder::new(Vec::new()), String::new());
    let header = format!(r#"{{"version": {version}}}"#);
    let (first, last) = (("memferry-snapshot.json", EntryType::Regular), ("SHA256SUMS", EntryType::Regular));
    for &(name, kind) in [first].iter().chain(entries).chain([&last]) {
        let content = match name {
            "SHA256SUMS" => checksums.clone(),
            _ if kind.is_file() => header.clone(),
            _ => String::new(),
        };
        if name != first.0 {
            tar.append_pax_extensions([("mtime", &b"1.5"[..])]).unwrap();
        }
        let mut head = tar::Header::new_gnu();
        head.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        head.set_entry_type(kind);
        head.set_size(content.len() as u64);
        head.set_link_name("..").unwrap();
        head.set_cksum();
        tar.append(&head, content.as_bytes()).unwrap();
        if kind.is_file() {
            checksums += &format!("{}  {name}\n", hex::encode(Sha256::digest(&content)));
        }
    }
    zip(&tar.into_inner().unwrap())
}

#[test]
fn an_ill_formed_archive_leaves_nothing() {
    use EntryType::{Directory, Fifo, Link, Regular, Symlink};
    let sandbox = Sandbox::new();
    let good = [("data/in", Directory), ("data/in/a", Regular)];
    sandbox.write("good.tgz", archive_of(1, &good));
    run(&sandbox, "restore good.tgz --to new").succeeded();

    let absolute = sandbox.path("x");
    for (entry, cause) in [
        (("data/../../x", Regular), "outside the data folder"),
        (("data/in/../../../x", Directory), "outside the data folder"),
        ((absolute.to_str().unwrap(), Regular), "outside the data folder"),
        (("x", Regular), "outside the data folder"),
        (("data/x", Symlink), "a link"),
        (("data/x", Link), "a link"),
        (("data/x", Fifo), "special file"),
        (("data/in/a", Regular), "twice"),
        (("data/in/a/x", Regular), "in no folder"),
        (("data", Regular), "in no folder"),
    ] {
        is_refused(&archive_of(1, &[good[0], good[1], entry]), cause);
    }
    assert!(!absolute.exists());
    is_refused(&archive_of(2, &good), "newer memferry");
}
