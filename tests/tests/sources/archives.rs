//! Zip and zstd give what their contents would.

use std::io::Write;
use std::rc::Rc;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use memferry_core::sources::{Files, Loaded, raw_record};
use memferry_core::{ErrorCode, Result};
use rawzip::{CompressionMethod, ZipArchiveWriter};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::support::*;

fn zip(entries: &[(&str, &[u8])], method: CompressionMethod) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for &(name, content) in entries {
        let (mut entry, config) = archive.new_file(name).compression_method(method).start().unwrap();
        let packer: Box<dyn Write> = match method {
            CompressionMethod::DEFLATE => Box::new(DeflateEncoder::new(&mut entry, Compression::fast())),
            _ => Box::new(&mut entry),
        };
        let mut writer = config.wrap(packer);
        writer.write_all(content).unwrap();
        let (packer, descriptor) = writer.finish().unwrap();
        drop(packer);
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

fn deflated(entries: &[(&str, &[u8])]) -> Vec<u8> {
    zip(entries, CompressionMethod::DEFLATE)
}

fn lines(numbers: std::ops::Range<usize>) -> Vec<u8> {
    numbers.flat_map(|number| format!("{}\n", trace(number)).into_bytes()).collect()
}

async fn read_zip(bytes: Vec<u8>) -> Result<Loaded> {
    read(&Files(vec![file("export.zip", bytes)])).await
}

#[tokio::test]
async fn a_zip_gives_what_its_files_would_and_each_record_can_be_read_again() {
    let plain = read_file(lines(0..1505)).await.unwrap();
    for method in [CompressionMethod::STORE, CompressionMethod::DEFLATE] {
        let inner = deflated(&[("b.jsonl", &lines(1..1500)), ("c.jsonl", &lines(1500..1502))]);
        let entries: [(&str, &[u8]); 5] = [
            ("x/a.json", &lines(0..1)),
            ("x/photo.PNG", &lines(2000..2001)),
            ("__MACOSX/x/._a.json", b"\0\x05"),
            ("x/more.zip", &inner),
            ("x/d.json", &lines(1502..1504)),
        ];
        let source = Files(vec![file("export", zip(&entries, method)), file("e.json", lines(1504..1505))]);
        let loaded = read(&source).await.unwrap();
        assert_eq!(transcript(&loaded), transcript(&plain));
        assert_eq!((loaded.problems.count, loaded.warnings.len()), (0, 0));
        for number in [0, 1, 1499, 1501, 1503, 1504] {
            let note = &loaded.preview.traces[number];
            assert_eq!(note.place.input, u32::from(number == 1504));
            assert!(raw_record(&source, note.place, &note.id).await.unwrap().contains(&trace_id(number)));
        }
    }
}

#[tokio::test]
async fn a_long_directory_is_read_whole() {
    let files: Vec<_> = (0..700).map(|at| (format!("{at:0200}.json"), lines(at..at + 1))).collect();
    let entries: Vec<_> = files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect();
    assert_eq!(read_zip(zip(&entries, CompressionMethod::STORE)).await.unwrap().preview.traces.len(), 700);
}

#[tokio::test]
async fn what_was_uploaded_to_a_chat_is_not_read_as_a_chat() {
    let chat = br#"[{"id":"c","messages":[{"role":"user","content":"Look at my data"}]}]"#;
    let entries: [(&str, &[u8]); 3] =
        [("conversations.json", chat), ("chat.html", b"<html>"), ("file-9f2-data.jsonl", &lines(0..1))];
    let loaded = read_zip(deflated(&entries)).await.unwrap();
    assert_eq!((words(&loaded), loaded.warnings.len()), (vec![vec!["Look at my data"]], 0));
}

#[tokio::test]
async fn a_zip_that_cannot_be_read_is_refused_with_the_cause() {
    let good = deflated(&[("a.json", &lines(0..1))]);
    let mut huge = deflated(&[("a.json", b"1"), ("b.json", b"2"), ("c.json", b"3")]);
    for at in 0..huge.len() - 28 {
        if huge[at..].starts_with(b"PK\x01\x02") {
            huge[at + 27] = 0xf0;
        }
    }
    for (bytes, cause) in [
        (good[..good.len() - 30].to_vec(), "damaged or cut-off"),
        (deflated(&[("a.zip", &deflated(&[("b.zip", &good)]))]), "two levels"),
        (deflated(&[("photo.jpg", b"1")]), "no JSON"),
        (deflated(&[("[Content_Types].xml", b"<Types/>")]), "workbook"),
        (deflated(&[("README", b"Hello"), ("traces/1.parquet", b"PAR1\0")]), "Parquet"),
        (zip(&[("a.json", b"1")], CompressionMethod::BZIP2), "rare method"),
        (huge, "limit of 8 GB"),
    ] {
        let error = read_zip(bytes).await.unwrap_err();
        assert!(error.code == ErrorCode::BadInput && error.message.en.contains(cause), "{cause}: {error}");
    }
    let stream = read(&Files(vec![Rc::new(Trickle(good, 100))])).await.unwrap_err();
    assert!(stream.message.en.contains("as a stream"), "{stream}");
}

#[tokio::test]
async fn damage_to_an_archive_never_passes_for_other_words() {
    let text = lines(0..3);
    let whole = transcript(&read_file(text.clone()).await.unwrap());
    let zstd = compress_to_vec(&text[..], CompressionLevel::Fastest);
    for original in
        [deflated(&[("a.json", &text)]), zip(&[("a.json", &text)], CompressionMethod::STORE), zstd]
    {
        for at in 0..original.len() {
            let mut bytes = original.clone();
            bytes[at] ^= 0x11;
            match read_zip(bytes).await {
                Ok(loaded) => assert!(!loaded.problems.is_empty() || transcript(&loaded) == whole, "{at}"),
                Err(error) => assert_eq!(error.code, ErrorCode::BadInput),
            }
        }
    }
}

#[tokio::test]
async fn zstd_is_read_in_any_chunks_and_through_several_frames() {
    let frame = |numbers| compress_to_vec(&lines(numbers)[..], CompressionLevel::Fastest);
    let skippable = b"\x50\x2a\x4d\x18\x03\0\0\0abc".to_vec();
    let bytes = [frame(0..700), skippable, frame(700..702)].concat();
    for chunk in [3, 1 << 20] {
        let source = Files(vec![Rc::new(Trickle(bytes.clone(), chunk))]);
        let loaded = read(&source).await.unwrap();
        assert_eq!((loaded.preview.traces.len(), loaded.problems.count), (702, 0));
        let note = &loaded.preview.traces[701];
        assert!(raw_record(&source, note.place, &note.id).await.unwrap().contains(&trace_id(701)));
    }
    let cut = read_file(bytes[..bytes.len() - 9].to_vec()).await.unwrap();
    assert!(cut.problems.listed.iter().any(|problem| problem.message.en.contains("cut-off zstd")));
}
