//! A page of Opik's API, or any object that a script has wrapped around a list of records.

use memferry_json::{Json, LISTS, RECORD_KEYS};

/// The items of a page that another format's records are in.
pub fn items<'j, 'a>(page: &'j Json<'a>) -> Option<&'j [Json<'a>]> {
    let is_record = RECORD_KEYS.iter().any(|key| page.get(key).is_some());
    let mut lists = LISTS.iter().filter(|_| !is_record).filter_map(|key| page.get(key));
    lists.find(|list| matches!(list, Json::Array(_))).map(Json::items)
}

pub fn take_lists<'a>(page: &mut Json<'a>) -> Vec<Json<'a>> {
    let lists = LISTS.iter().chain(&["spans", "resource_spans"]).filter_map(|key| page.take(key));
    lists.filter(|list| matches!(list, Json::Array(_) | Json::Object(_))).collect()
}
