//! Lists the objects under a prefix, with the first version of the call, which all three clouds take.

use std::rc::Rc;

use percent_encoding::utf8_percent_encode;
use roxmltree::{Document, Node};

use super::client::{Call, Client};
use super::download::Object;
use super::location::ESCAPED;
use super::refusal;
use crate::{Result, error};

/// Keeps a reply of the longest keys within what the client reads.
const KEYS_A_PAGE: usize = 500;
const MOST_OBJECTS: usize = 100_000;

/// In name order, and without hidden ones, as a folder on disk is read.
pub(super) async fn objects(client: &Rc<Client>) -> Result<Vec<Object>> {
    let folder = client.location.join("")?;
    let (root, mut objects, mut marker) = (folder.with_key(String::new()), Vec::new(), String::new());
    for _ in 0..MOST_OBJECTS / KEYS_A_PAGE {
        let [prefix, after] = [&folder.key, &marker].map(|text| utf8_percent_encode(text, ESCAPED));
        let query = format!("?marker={after}&max-keys={KEYS_A_PAGE}&prefix={prefix}");
        let reply = match client.exchange(&Call { query, ..Call::new("GET", &root) }).await {
            Err(failure) if failure.code == "AccessDenied" => {
                return Err(error!(
                    Auth,
                    "These keys may not list {folder}; allow ListBucket, or name a file, such as a backup's manifest.",
                    "这组密钥无权列出 {folder}；请授予 ListBucket 权限，或直接指定文件（如备份的清单）。"
                ));
            }
            reply => reply?,
        };
        let document = Document::parse(reply.body.trim_start()).map_err(|_| refusal::not_a_bucket(&root))?;
        let page = document.root_element();
        for entry in page.children().filter(|node| node.has_tag_name("Contents")) {
            let size = text_of(entry, "Size").parse().map_err(|_| refusal::not_a_bucket(&root))?;
            text_of(entry, "Key").clone_into(&mut marker);
            let below = marker.strip_prefix(&folder.key).unwrap_or_default();
            if below.split('/').all(|name| !name.is_empty() && !name.starts_with('.')) {
                let etag = format!("\"{}\"", text_of(entry, "ETag").trim_matches('"'));
                objects.push(Object::listed(client, root.join(&marker)?, size, etag));
            }
        }
        if text_of(page, "IsTruncated") != "true" {
            return Ok(objects);
        }
    }
    Err(error!(
        TooLarge,
        "{folder} holds more than {MOST_OBJECTS} objects; name a folder below it, or a file.",
        "{folder} 下的对象超过 {MOST_OBJECTS} 个；请指定其下的某个目录或文件。"
    ))
}

fn text_of<'a>(parent: Node<'a, '_>, name: &str) -> &'a str {
    parent.children().find(|node| node.has_tag_name(name)).and_then(|node| node.text()).unwrap_or_default()
}
