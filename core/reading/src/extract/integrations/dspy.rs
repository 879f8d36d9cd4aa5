//! DSPy has the model fill in a form, in one of three spellings.

use memferry_json::Json;

use crate::extract::shape::vocabulary::{ANSWERS, MACHINERY, Word};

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
