//! An http or https URL, in the form that the WHATWG standard gives it.

pub(crate) struct Address(String);

impl Address {
    pub fn parse(text: &str) -> Option<Self> {
        let address = Self(normalize(text)?);
        // Chromium escapes a space in a host, where the standard refuses it.
        (matches!(address.scheme(), "http" | "https") && !address.host().contains('%')).then_some(address)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn scheme(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    /// Any credentials, the host, and the port unless it is the scheme's own.
    pub fn authority(&self) -> &str {
        self.0.split('/').nth(2).unwrap_or_default()
    }

    pub fn has_credentials(&self) -> bool {
        self.authority().contains('@')
    }

    pub fn host(&self) -> &str {
        let with_port = self.authority().rsplit('@').next().unwrap_or_default();
        with_port.rsplit_once(':').filter(|_| !with_port.ends_with(']')).map_or(with_port, |(host, _)| host)
    }

    /// The host, unless it is an IP address.
    pub fn domain(&self) -> Option<&str> {
        let is_ipv4 = |host: &str| host.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
        Some(self.host()).filter(|host| !host.starts_with('[') && !is_ipv4(host))
    }

    pub fn path(&self) -> &str {
        let rest = &self.0[self.scheme().len() + "://".len() + self.authority().len()..];
        rest.split(['?', '#']).next().unwrap_or_default()
    }

    /// Without its `?`.
    pub fn query(&self) -> &str {
        self.0.split('#').next().and_then(|rest| rest.split_once('?')).map_or("", |(_, query)| query)
    }

    /// It has no credentials, query or fragment.
    pub fn is_plain(&self) -> bool {
        !self.has_credentials() && !self.0.contains(['?', '#'])
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn normalize(text: &str) -> Option<String> {
    url::Url::parse(text).ok().map(String::from)
}

/// The host's parser follows the same standard, and need not be downloaded.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
fn normalize(text: &str) -> Option<String> {
    web_sys::Url::new(text).ok().map(|url| url.href())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_are_those_of_the_url_crate() {
        for text in [
            "HTTP://Example.com",
            "https://a.b:443/x/../y z?q=/@:#f?g",
            "http://me:p%40ss:w@h:8080/a@b",
            "http://:secret@h/",
            "http://@h/#",
            "http://[::1]/?",
            "http://[::1]:9000/b",
            "http://0x7f.1:9000",
            "http://1.example/",
        ] {
            let (ours, url) = (Address::parse(text).unwrap(), url::Url::parse(text).unwrap());
            assert_eq!(
                (ours.scheme(), ours.authority(), ours.path()),
                (url.scheme(), url.authority(), url.path())
            );
            assert_eq!((Some(ours.host()), ours.domain()), (url.host_str(), url.domain()), "{text}");
            assert_eq!(ours.query(), url.query().unwrap_or_default(), "{text}");
            let has_credentials = !url.username().is_empty() || url.password().is_some();
            assert_eq!(ours.has_credentials(), has_credentials, "{text}");
            assert_eq!(
                ours.is_plain(),
                !has_credentials && url.query().or(url.fragment()).is_none(),
                "{text}"
            );
        }
        assert!(
            ["ftp://h/", "mailto:a@b", "h", "http://a b/"].iter().all(|text| Address::parse(text).is_none())
        );
    }
}
