//! What is asked of an http or https URL.

use url::{Position, Url};

pub(crate) fn parse(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub(crate) fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// It has no credentials, query or fragment, not even an empty one.
pub(crate) fn is_plain(url: &Url) -> bool {
    !has_credentials(url) && url[Position::AfterPath..].is_empty()
}

/// The scheme, host and port, which are what a key belongs to.
pub fn origin_of(url: &str) -> Option<String> {
    parse(url.trim()).map(|url| url.origin().ascii_serialization())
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
