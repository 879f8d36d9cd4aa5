//! Signature Version 4, in headers, so that no URL holds a key.

use std::time::{Duration, UNIX_EPOCH};

use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode,
};
use aws_sigv4::sign::v4::SigningParams;

use super::credentials::Credentials;
use crate::ports::Request;
use crate::time::Millis;

/// Adds the signature and its companion headers. `None` means that the URL or a header is not valid HTTP.
pub(super) fn sign(mut request: Request, keys: &Credentials, region: &str, now: Millis) -> Option<Request> {
    let token = (!keys.session_token.is_empty()).then(|| keys.session_token.expose().to_owned());
    let (access_key, secret_key) = (keys.access_key.expose(), keys.secret_key.expose());
    let identity = aws_credential_types::Credentials::new(access_key, secret_key, token, None, "user").into();

    let mut settings = SigningSettings::default();
    settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    settings.percent_encoding_mode = PercentEncodingMode::Single;
    settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    let params = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("s3")
        .time(UNIX_EPOCH + Duration::from_millis(now.try_into().ok()?))
        .settings(settings)
        .build()
        .ok()?;

    // A signed Content-MD5 already binds the body, and hashing it twice would slow an upload.
    let has_digest = request.headers.iter().any(|(name, _)| *name == "content-md5");
    let body = if has_digest { SignableBody::UnsignedPayload } else { SignableBody::Bytes(&request.body) };
    let headers = request.headers.iter().map(|(name, value)| (*name, value.as_str()));
    let signable = SignableRequest::new(request.method, request.url.as_str(), headers, body).ok()?;
    let (instructions, _) = aws_sigv4::http_request::sign(signable, &params.into()).ok()?.into_parts();
    let (added, _) = instructions.into_parts();
    request.headers.extend(added.iter().map(|header| (header.name(), header.value().to_owned())));
    Some(request)
}

/// The four examples in Amazon's "Signature calculations for the Authorization header".
#[cfg(test)]
mod tests {
    use super::*;
    use crate::bucket::{Location, Settings};

    fn signature(method: &'static str, path: &str, headers: &[(&'static str, &str)], body: &str) -> String {
        let (key, query) = path.split_at(path.find('?').unwrap_or(path.len()));
        let settings = Settings { endpoint: Some("s3.amazonaws.com".into()), region: None };
        let location = Location::parse(&format!("s3://examplebucket/{key}"), &settings).unwrap();
        let keys = Credentials {
            access_key: "AKIAIOSFODNN7EXAMPLE".to_owned().into(),
            secret_key: "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".to_owned().into(),
            ..Credentials::default()
        };
        let request = Request {
            method,
            url: location.http_url() + query,
            headers: headers.iter().map(|(name, value)| (*name, value.to_string())).collect(),
            body: body.to_owned().into(),
        };
        let now = crate::time::parse("2013-05-24T00:00:00Z").unwrap();
        let signed = sign(request, &keys, location.region(), now).unwrap();
        let (_, authorization) = signed.headers.iter().find(|(name, _)| *name == "authorization").unwrap();
        authorization.rsplit_once("Signature=").unwrap().1.to_owned()
    }

    #[test]
    fn a_ranged_get() {
        assert_eq!(
            signature("GET", "test.txt", &[("range", "bytes=0-9")], ""),
            "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"
        );
    }

    #[test]
    fn a_put_whose_key_needs_escaping() {
        let headers =
            [("date", "Fri, 24 May 2013 00:00:00 GMT"), ("x-amz-storage-class", "REDUCED_REDUNDANCY")];
        assert_eq!(
            signature("PUT", "test$file.text", &headers, "Welcome to Amazon S3."),
            "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"
        );
    }

    #[test]
    fn a_query_with_no_value() {
        assert_eq!(
            signature("GET", "?lifecycle", &[], ""),
            "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"
        );
    }

    #[test]
    fn a_query_with_two_values() {
        assert_eq!(
            signature("GET", "?max-keys=2&prefix=J", &[], ""),
            "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"
        );
    }
}
