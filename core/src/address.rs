//! The parts of an http or https URL.

/// A part that is not there is empty.
pub(crate) struct Address {
    pub href: String,
    /// Scheme, host and port.
    pub origin: String,
    pub host: String,
    pub path: String,
    pub query: String,
    pub has_credentials: bool,
}

impl Address {
    pub fn parse(text: &str) -> Option<Self> {
        let url = url::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(Self {
            origin: url.origin().ascii_serialization(),
            host: url.host_str()?.to_owned(),
            path: url.path().to_owned(),
            query: url.query().unwrap_or_default().to_owned(),
            has_credentials: !url.username().is_empty() || url.password().is_some(),
            href: url.into(),
        })
    }

    /// It has no credentials, query or fragment, not even an empty one.
    pub fn is_plain(&self) -> bool {
        self.href.len() == self.origin.len() + self.path.len()
    }
}

/// The scheme, host and port, which are what a key belongs to.
pub fn origin_of(url: &str) -> Option<String> {
    Address::parse(url.trim()).map(|address| address.origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_origin_and_a_path_are_plain() {
        let is_plain = |text| Address::parse(text).map(|address| address.is_plain());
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
