//! A file that was saved again by another program reads as the clean one does.

use std::io::Write;
use std::rc::Rc;

use flate2::write::GzEncoder;
use memferry_core::sources::{Files, raw_record};
use serde_json::{Value, json};

use crate::support::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[tokio::test]
async fn any_encoding_in_chunks_of_any_size() {
    for name in
        ["api/traces-stream.ndjson", "sdk/typescript.json", "ui-traces-with-ids/support-bot-traces.csv"]
    {
        let text = export_text(name);
        let (start, end) = text.as_bytes().split_at(1001);
        for bytes in [
            format!("\u{feff}{text}").into_bytes(),
            utf16(&text, u16::to_le_bytes),
            gzip(&utf16(&text, u16::to_be_bytes)),
            [gzip(start), gzip(end)].concat(),
        ] {
            for chunk in [1, 7, 1 << 20] {
                let source = Files(vec![Rc::new(Trickle(bytes.clone(), chunk))]);
                let loaded = read(&source).await.unwrap();
                assert_eq!((transcript(&loaded), loaded.problems.count), (expected(), 0), "{name}");
                let first = &loaded.preview.traces[0];
                assert!(raw_record(&source, first.place, &first.id).await.unwrap().contains(&first.id));
            }
        }
    }
}

#[tokio::test]
async fn any_way_of_laying_out_json() {
    let (one, two, three) = (trace(1), trace(2), trace(3));
    let page = |rows: &[&Value]| json!({ "total": 3, "content": rows, "sortable_by": ["id"] });
    let clean = read_file(format!("{one}\n{two}\n{three}\n")).await.unwrap();
    for text in [
        format!("\r\n{one}\r\n\r\n  {two}  \r\n{three}"),
        format!("// saved today\n```json\n{}\n```\n", page(&[&one, &two, &three])),
        format!("{one}\r{two}\r{three}\r"),
        format!("{one}{two}\n{three}\n"),
        format!("{one:#}\n{two:#}{three:#}"),
        format!("{one},\n{two},\n{three},\n"),
        format!("[\n{one},\nnull,\n{two},\n{three},\n]"),
        format!("[{one}]\n\u{feff}[{two},{three}]"),
        format!("{}\n{}\n", page(&[&one]), page(&[&two, &three])),
        format!("{:#}", json!([page(&[&one, &two]), page(&[&three])])),
        format!("{:#}", json!({ "exported": "today", "traces": [one, two, three] })),
    ] {
        let loaded = read_file(text.clone()).await.unwrap();
        assert_eq!((words(&loaded), loaded.problems.count), (words(&clean), 0), "{text}");
    }
}

#[tokio::test]
async fn any_way_of_saving_a_table() {
    let rows = "t1,a,2026-09-18T06:30:00Z,\"one, two; three\",yes\nt2,a,2026-09-18T06:31:00Z,again,30\n";
    let header = "id,thread_id,start_time,input.question,output.output\n";
    let clean = read_file(format!("{header}{rows}")).await.unwrap();
    assert_eq!(words(&clean), [["one, two; three", "yes", "again", "30"]]);
    let separated =
        |by: &str| format!("{header}{rows}").replace(',', by).replace(&format!("one{by}"), "one,");
    for text in [
        separated(";"),
        separated("\t"),
        format!("sep=;\r\n{}", separated(";").replace('\n', "\r\n")),
        format!("Support Bot, input and output\n,,,,\n\n{header}\n,,,,\n{rows}Total,,,,\n"),
        format!("{header}{rows}{header}"),
        format!("{header}{rows}")
            .replace(',', ", ")
            .replace(", \"one, ", ",\"one,")
            .replace("again", "ag\0ain"),
        format!("ID,Thread ID,Start time, Input.Question ,OUTPUT.OUTPUT\n{rows}"),
        format!("{header}{rows}").replace("2026-09-18T", "2026/9/18 ").replace(":00Z", ""),
    ] {
        let loaded = read_file(text.clone()).await.unwrap();
        assert_eq!(
            loaded.preview.conversations[0].messages, clean.preview.conversations[0].messages,
            "{text}"
        );
        assert_eq!((loaded.preview.traces.len(), loaded.problems.count), (2, 0), "{text}");
    }
}

#[tokio::test]
async fn what_python_writes_for_json_loses_no_trace() {
    let line =
        r#"{"id":"a","start_time":1789756200,"duration":NaN,"input":"cut \ud83d here","output":"fine"}"#;
    let loaded = read_file(line).await.unwrap();
    assert_eq!(words(&loaded), [["cut \u{fffd} here", "fine"]]);
    assert_eq!(loaded.preview.traces[0].start, 1_789_756_200_000);
}

#[tokio::test]
async fn a_cut_off_gzip_file_gives_what_it_has() {
    let lines: String = (0..300).map(|number| format!("{}\n", trace(number))).collect();
    let zipped = gzip(lines.as_bytes());
    let loaded = read_file(zipped[..zipped.len() / 2].to_vec()).await.unwrap();
    assert!(loaded.preview.traces.len() > 100);
    assert!(loaded.problems.listed.last().unwrap().message.en.contains("gzip"));
}
