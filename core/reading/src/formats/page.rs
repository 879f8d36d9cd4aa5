//! A page of Opik's API, or any object that a script has wrapped around a list of records.

use memferry_json::{Json, LISTS};

pub fn take_lists<'a>(page: &mut Json<'a>) -> Vec<Json<'a>> {
    let lists = LISTS.iter().chain(&["spans"]).filter_map(|key| page.take(key));
    lists.filter(|list| matches!(list, Json::Array(_) | Json::Object(_))).collect()
}
