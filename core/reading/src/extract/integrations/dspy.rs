//! DSPy has the model fill in a form, in one of three spellings.

use memferry_json::Json;

use crate::extract::shape::vocabulary::{ANSWERS, INPUTS, MACHINERY, QUESTIONS, Word};

/// The field of a filled form that holds the reply, or none if the text is no form.
pub fn answer(text: &str) -> Option<String> {
    let object = text.starts_with('{').then(|| Json::parse(text).ok()).flatten();
    let mut fields = match &object {
        Some(object) => object.fields().filter_map(|(name, value)| Some((name, value.as_str()?))).collect(),
        None => headed(text).or_else(|| tagged(text))?,
    };
    fields.retain(|(name, _)| {
        !Word::of(name).is_in(MACHINERY) && !name.starts_with("next_") && *name != "completed"
    });
    // Working comes first, so without a telling name the last field is the reply.
    let field = fields.iter().find(|(name, _)| Word::of(name).is_in(ANSWERS)).or(fields.last());
    Some(field.map_or("", |(_, value)| value).to_owned())
}

/// The field of a form to fill in that holds the question, if one is named so or there is no other.
pub fn question(text: &str) -> Option<String> {
    let (form, _) = text.split_once("\n\nRespond with ")?;
    let fields = headed(form)?;
    let named = |table| fields.iter().find(|(name, _)| Word::of(name).is_in(table));
    let only = fields.first().filter(|_| fields.len() == 1);
    named(QUESTIONS).or_else(|| named(INPUTS)).or(only).map(|(_, value)| (*value).to_owned())
}

/// `[[ ## answer ## ]]` above each value.
fn headed(text: &str) -> Option<Vec<(&str, &str)>> {
    text.strip_prefix("[[ ## ")?.split("[[ ## ").map(|field| field.split_once(" ## ]]")).collect()
}

/// `<answer>…</answer>` round each value.
fn tagged(mut text: &str) -> Option<Vec<(&str, &str)>> {
    let mut fields = Vec::new();
    loop {
        let (name, rest) = text.strip_prefix('<')?.split_once('>')?;
        let (value, rest) = rest.split_once(&format!("</{name}>"))?;
        fields.push((name, value));
        text = rest.trim_start();
        if text.is_empty() {
            return Some(fields);
        }
    }
}
