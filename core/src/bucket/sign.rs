//! Signature Version 4, in headers, so that no URL holds a key.
//!
//! Amazon's crate derives the key and signs. The canonical request is written here, since the crate's own brings
//! a whole HTTP stack into the page; ours have lower-case headers and an escaped path and query already.

use std::time::{Duration, UNIX_EPOCH};

use aws_sigv4::sign::v4::{calculate_signature, generate_signing_key};
use sha2::{Digest, Sha256};

use super::Credentials;
use crate::address::Address;
use crate::order::Order;
use crate::ports::Request;
use crate::time::{self, Millis};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

/// Adds the signature and its companion headers. `None` means that the URL or a header is not valid HTTP.
pub(super) fn sign(mut request: Request, keys: &Credentials, region: &str, now: Millis) -> Option<Request> {
    let url = Address::parse(&request.url)?;
    let instant = UNIX_EPOCH + Duration::from_millis(now.try_into().ok()?);
    let stamp = time::format(now)[.."2026-05-28T20:26:40".len()].replace(['-', ':'], "") + "Z";
    let scope = format!("{}/{region}/s3/aws4_request", &stamp[.."20260528".len()]);

    // A signed Content-MD5 already binds the body, and hashing it twice would slow an upload.
    let has_digest = request.headers.iter().any(|(name, _)| *name == "content-md5");
    let payload = if has_digest { "UNSIGNED-PAYLOAD".to_owned() } else { hash(&request.body) };
    request.headers.push(("x-amz-date", stamp.clone()));
    request.headers.push(("x-amz-content-sha256", payload.clone()));
    if !keys.session_token.is_empty() {
        request.headers.push(("x-amz-security-token", keys.session_token.expose().to_owned()));
    }

    let (headers, names) = canonical_headers(&request, url.authority())?;
    let (method, path, query) = (request.method, url.path(), canonical_query(url.query()));
    let canonical = hash(format!("{method}\n{path}\n{query}\n{headers}\n{names}\n{payload}").as_bytes());
    let key = generate_signing_key(keys.secret_key.expose(), instant, region, "s3");
    let signature =
        calculate_signature(key, format!("{ALGORITHM}\n{stamp}\n{scope}\n{canonical}").as_bytes());
    let access_key = keys.access_key.expose();
    request.headers.push((
        "authorization",
        format!("{ALGORITHM} Credential={access_key}/{scope}, SignedHeaders={names}, Signature={signature}"),
    ));
    Some(request)
}

/// The headers a line each, and their names.
fn canonical_headers(request: &Request, host: &str) -> Option<(String, String)> {
    let mut headers = vec![("host", host)];
    headers.extend(request.headers.iter().map(|(name, value)| (*name, value.as_str())));
    headers.order();
    let (mut lines, mut names) = (String::new(), Vec::new());
    for (name, value) in headers {
        if value.bytes().any(|byte| byte.is_ascii_control()) {
            return None;
        }
        lines += &format!("{name}:{}\n", value.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
        names.push(name);
    }
    Some((lines, names.join(";")))
}

fn canonical_query(query: &str) -> String {
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    let mut pairs: Vec<_> = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, ""))).collect();
    pairs.order();
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&")
}

fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Held to Amazon's whole signer, and to the four examples in its "Signature calculations for the Authorization header".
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
    fn an_upload_with_temporary_keys_is_signed_as_amazon_signs_it() {
        use aws_sigv4::http_request::{self as aws, SignableBody, SignableRequest};
        let now = 1_780_000_000_123;
        let request = Request {
            method: "PUT",
            url: "http://127.0.0.1:8333/b/%E8%8A%B1//a%20b?uploadId=x%2By%3D~&partNumber=12".into(),
            headers: vec![("content-md5", "AA==".into()), ("if-match", " \"a  b\" ".into())],
            body: "text".into(),
        };
        let identity =
            aws_credential_types::Credentials::new("id", "key", Some("to/ken".into()), None, "").into();
        let mut settings = aws::SigningSettings::default();
        settings.payload_checksum_kind = aws::PayloadChecksumKind::XAmzSha256;
        settings.percent_encoding_mode = aws::PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = aws::UriPathNormalizationMode::Disabled;
        let params = aws_sigv4::sign::v4::SigningParams::builder().identity(&identity).region("r").name("s3");
        let params = params.time(UNIX_EPOCH + Duration::from_millis(now)).settings(settings).build().unwrap();
        let headers = request.headers.iter().map(|(name, value)| (*name, value.as_str()));
        let signable =
            SignableRequest::new("PUT", &request.url, headers, SignableBody::UnsignedPayload).unwrap();
        let (theirs, _) = aws::sign(signable, &params.into()).unwrap().into_parts();

        let [access_key, secret_key, session_token] =
            ["id", "key", "to/ken"].map(|key| key.to_owned().into());
        let keys = Credentials { access_key, secret_key, session_token };
        let ours = sign(request.clone(), &keys, "r", now as Millis).unwrap().headers;
        assert_eq!(ours.len(), request.headers.len() + theirs.headers().count());
        for (name, value) in theirs.headers() {
            assert!(ours.iter().any(|ours| (ours.0, ours.1.as_str()) == (name, value)), "{name}");
        }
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
