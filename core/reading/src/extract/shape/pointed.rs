//! Reads a field that the user named as the question or the answer.

use memferry_json::Json;

use super::answer::read_output;
use super::content::read_content;
use super::message::{is_list, read_list};
use super::question::read_input;
use super::reader::Reader;
use crate::extract::Role;

pub fn read_pointed(reader: &mut Reader<'_>, role: Role, node: &Json<'_>) {
    match node {
        _ if is_list(node) => read_list(reader, node, false),
        Json::Number(number) => _ = reader.say(role, &number.to_string(), node),
        _ if read_content(reader, role, node) => {}
        _ if role == Role::User => read_input(reader, node),
        _ => read_output(reader, node, None),
    }
}
