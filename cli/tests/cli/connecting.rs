//! Certificates and proxies are honoured, and named when they are what fails.

use std::io::Write;

use crate::intermediaries::{
    AUTHORITY, CERTIFICATE, EXPIRED, SELF_SIGNED, listen, refusing, socks_to, tls, tunnel_to,
};
use crate::support::{Harbour, Run, turns};

/// It reaches the same server, but does not count as loopback, for which no proxy is used.
pub fn remote(address: &str) -> String {
    address.replace("127.0.0.1", "0.0.0.0")
}

fn harbour() -> Harbour {
    let harbour = Harbour::new(&turns(1, 1).0);
    harbour.sandbox.write("authority.pem", AUTHORITY);
    harbour.sandbox.write("none.pem", "");
    harbour.sandbox.set("SSL_CERT_FILE", "authority.pem");
    harbour.sandbox.set("AWS_ACCESS_KEY_ID", "access");
    harbour.sandbox.set("AWS_SECRET_ACCESS_KEY", "secret");
    harbour
}

fn read_bucket(harbour: &Harbour, url: &str) -> Run {
    harbour.sandbox.set("AWS_ENDPOINT_URL", url);
    harbour.run_line("preview s3://backups/a.jsonl --retries 0 --json")
}

#[track_caller]
fn every_service_says(harbour: &Harbour, url: &str, code: &str, words: &[&str]) {
    harbour.sandbox.set("OPIK_URL", url);
    harbour.sandbox.set("MEMORY_CORE_URL", url);
    let others = ["preview --retries 0 --json", "import traces.jsonl --retries 0 --json"];
    for run in others.map(|line| harbour.run_line(line)).into_iter().chain([read_bucket(harbour, url)]) {
        let run = run.failed(1, &format!(r#""code":"{code}""#));
        assert!(words.iter().all(|word| run.stderr.contains(word)), "{words:?}: {run:#?}");
        assert!(!run.stderr.contains("hunter2"), "{run:#?}");
    }
}

#[test]
fn a_private_authority_is_named_until_it_is_trusted() {
    let (harbour, url) = (harbour(), format!("https://{}", tls(CERTIFICATE)));
    read_bucket(&harbour, &url).failed(1, "s3://backups/a.jsonl does not exist");
    harbour.sandbox.set("SSL_CERT_FILE", "none.pem");
    every_service_says(&harbour, &url, "tls", &["not from an authority", "SSL_CERT_FILE"]);

    harbour.sandbox.write("none.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
    every_service_says(&harbour, &url, "tls", &["cannot be loaded", "SSL_CERT_FILE"]);
}

#[test]
fn each_fault_of_a_certificate_has_its_own_next_step() {
    let plain = listen(|mut client| {
        client.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")?;
        std::io::copy(&mut client, &mut std::io::sink()).map(drop)
    });
    for (address, words) in [
        (tls(EXPIRED), ["has expired", "clock"]),
        (tls(SELF_SIGNED), ["self-signed", "CA:FALSE"]),
        (remote(&tls(CERTIFICATE)), ["another host name", "use an address"]),
        (plain, ["does not answer in TLS", "http://"]),
    ] {
        every_service_says(&harbour(), &format!("https://{address}"), "tls", &words);
    }
}

#[test]
fn a_proxy_that_fails_is_named_without_its_password() {
    let server = remote(&refusing(500));
    let hangs_up = listen(|_| Ok(()));
    for (scheme, variable, proxy) in [
        ("http", "HTTP_PROXY", format!("http://{}", refusing(407))),
        ("http", "http_proxy", format!("http://{}", refusing(502))),
        ("https", "HTTPS_PROXY", format!("http://{}", refusing(407))),
        ("https", "HTTPS_PROXY", format!("http://{hangs_up}")),
        ("http", "ALL_PROXY", format!("socks5://{hangs_up}")),
    ] {
        let harbour = harbour();
        harbour.sandbox.set(variable, &proxy.replace("://", "://ann:hunter2@"));
        let (named, variable) = (format!("through the proxy {proxy}"), variable.to_uppercase());
        let words = [&*named, &variable, "NO_PROXY"];
        every_service_says(&harbour, &format!("{scheme}://{server}"), "proxy", &words);
    }
}

#[test]
fn a_certificate_behind_a_proxy_is_not_the_proxys_fault() {
    let (harbour, server) = (harbour(), tls(EXPIRED));
    harbour.sandbox.set("HTTPS_PROXY", &tunnel_to(server));
    every_service_says(&harbour, &format!("https://{}", remote(&refusing(500))), "tls", &["has expired"]);
}

#[test]
fn an_import_goes_through_a_socks_proxy() {
    for scheme in ["socks5", "socks5h"] {
        let harbour = harbour();
        let proxy = socks_to(harbour.gateway_server.url.replace("http://", ""));
        // Only the proxy knows where the Gateway is.
        harbour.sandbox.set("MEMORY_CORE_URL", &format!("http://{}", remote(&refusing(400))));
        harbour.sandbox.set("ALL_PROXY", &format!("{scheme}://{proxy}"));
        harbour.run_line("import traces.jsonl").succeeded();
        assert_eq!(harbour.stored(), turns(1, 1).1);
    }
}

#[test]
fn loopback_and_the_hosts_in_no_proxy_go_without_it() {
    let harbour = harbour();
    harbour.sandbox.set("HTTP_PROXY", &refusing(407));
    harbour.run_line("preview").succeeded();
    harbour.sandbox.set("OPIK_URL", &remote(&harbour.opik_server.url));
    harbour.run_line("preview --retries 0").failed(1, "add 0.0.0.0 to NO_PROXY");
    harbour.sandbox.set("NO_PROXY", "example.com, 0.0.0.0");
    harbour.run_line("preview").succeeded();
}
