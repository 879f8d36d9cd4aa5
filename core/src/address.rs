//! What is asked of an http or https URL.

use url::{Position, Url};

pub(crate) fn parse(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub(crate) fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Of a query's parameter, or of a setting.
pub(crate) fn names_a_key(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["key", "token", "password", "secret", "authorization"].iter().any(|word| name.ends_with(word))
}

/// For an address of any scheme, even one that cannot be parsed: it has credentials, a query or a fragment.
pub(crate) fn may_hold_a_key(address: &str) -> bool {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    rest.contains(['?', '#']) || rest.split('/').next().is_some_and(|host| host.contains('@'))
}

/// A link as someone pasted it, perhaps in quotes or without its scheme.
pub(crate) fn pasted(pasted: &str) -> Option<Url> {
    let pasted = pasted.trim().trim_matches(['"', '\'', '<', '>']);
    let host = pasted.split('/').next().unwrap_or_default();
    match pasted.split_once("://") {
        Some((scheme, _)) if !scheme.contains('/') => parse(pasted),
        // A self-hosted service has a port of its own and no TLS; a key is not sent in the clear on a guess.
        _ if host.contains(':') && !host.ends_with(":443") => parse(&format!("http://{pasted}")),
        _ => parse(&format!("https://{pasted}")),
    }
}

/// As credentials, or in its query.
pub(crate) fn holds_a_key(url: &Url) -> bool {
    url.query_pairs().any(|(name, _)| names_a_key(&name)) || has_credentials(url)
}

/// It has no credentials, query or fragment, not even an empty one.
pub(crate) fn is_plain(url: &Url) -> bool {
    !has_credentials(url) && url[Position::AfterPath..].is_empty()
}

/// An address with letter case, a default port, a trailing slash and the names of this machine made no difference.
pub(crate) fn one_spelling(address: &str) -> String {
    let Ok(mut url) = Url::parse(address.trim()) else { return address.to_owned() };
    let host = url.host_str().unwrap_or_default().trim_end_matches('.').to_owned();
    let is_this_machine = ["localhost", "[::1]", "0.0.0.0", "[::ffff:7f00:1]"].contains(&&*host);
    url.set_host(Some(if is_this_machine { "127.0.0.1" } else { &host })).ok();
    url.as_str().trim_end_matches('/').to_owned()
}

/// The scheme, host and port, which are what a key belongs to.
pub fn origin_of(url: &str) -> Option<String> {
    parse(&one_spelling(url)).map(|url| url.origin().ascii_serialization())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_origin_and_a_path_are_plain() {
        let is_plain = |text| parse(text).map(|url| is_plain(&url));
        for text in ["HTTP://Example.com", "https://a.b:443/x/../y z", "http://[::1]:9000/a@b"] {
            assert_eq!(is_plain(text), Some(true), "{text}");
        }
        for text in ["http://me@h/", "http://:secret@h/", "http://h/?", "http://h/#", "http://h/a?b=c"] {
            assert_eq!(is_plain(text), Some(false), "{text}");
        }
        for text in ["ftp://h/", "mailto:a@b", "h", "http://a b/"] {
            assert_eq!(is_plain(text), None, "{text}");
        }
    }
}
