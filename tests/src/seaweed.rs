//! A real S3 server for tests: SeaweedFS, from the `weed` on the PATH.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use aws_sigv4::http_request::{PayloadChecksumKind, SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use memferry_core::bucket::cors_rule;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const ACCESS_KEY: &str = "test-access-key";
pub const SECRET_KEY: &str = "test-secret-key";

const PORT_FLAGS: [&str; 8] = [
    "s3.port",
    "s3.port.grpc",
    "master.port",
    "master.port.grpc",
    "volume.port",
    "volume.port.grpc",
    "filer.port",
    "filer.port.grpc",
];

/// Listens on loopback only, and stops when dropped.
pub struct Seaweed {
    pub endpoint: String,
    process: Child,
    ports: [u16; 8],
    folder: TempDir,
}

impl Seaweed {
    /// Returns once `bucket` exists.
    pub async fn start(bucket: &str) -> Self {
        let mut server = Self::launch();
        let deadline = Instant::now() + Duration::from_secs(120);
        while !server.put(bucket, String::new()).await {
            let log = || fs::read_to_string(server.folder.path().join("log")).unwrap_or_default();
            let is_running = server.process.try_wait().is_ok_and(|status| status.is_none());
            assert!(is_running && Instant::now() < deadline, "SeaweedFS did not start:\n{}", log());
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        server
    }

    /// The variables that point the command line at this server.
    pub fn environment(&self) -> [(&'static str, &str); 3] {
        [
            ("AWS_ENDPOINT_URL", &self.endpoint),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
        ]
    }

    pub async fn create_bucket(&self, bucket: &str) {
        assert!(self.put(bucket, String::new()).await, "SeaweedFS refused the bucket {bucket}");
    }

    /// Gives a bucket the very rule that memferry tells people to paste.
    pub async fn allow_origin(&self, bucket: &str, origin: &str) {
        let rules: Value = serde_json::from_str(&cors_rule(origin)).expect("the rule is JSON");
        let mut xml = String::new();
        for (name, values) in rules[0].as_object().expect("the rule is an object") {
            let tag = name.trim_end_matches('s');
            for value in values.as_array().into_iter().flatten().filter_map(Value::as_str) {
                xml += &format!("<{tag}>{value}</{tag}>");
            }
        }
        let xml = format!("<CORSConfiguration><CORSRule>{xml}</CORSRule></CORSConfiguration>");
        assert!(self.put(&format!("{bucket}?cors"), xml).await, "SeaweedFS refused the CORS rule");
    }

    fn launch() -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let identities = json!({ "identities": [{
            "name": "test",
            "credentials": [{ "accessKey": ACCESS_KEY, "secretKey": SECRET_KEY }],
            "actions": ["Admin", "Read", "Write", "List"],
        }] });
        fs::write(folder.path().join("s3.json"), identities.to_string()).expect("a writable folder");
        let log = File::create(folder.path().join("log")).expect("a writable folder");

        // It cannot be told to pick its own ports, so they are held until the last moment.
        let listeners = PORT_FLAGS.map(|_| TcpListener::bind("127.0.0.1:0").expect("a free port"));
        let ports = listeners.map(|listener| listener.local_addr().expect("a bound socket").port());
        let process = Command::new("weed")
            .current_dir(folder.path())
            .args(["-logdir=.", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"])
            .args(["-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-volume.max=64"])
            .args(["-filer", "-filer.localSocket=filer.sock"])
            .args(["-s3", "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0"])
            // Without this every origin is let in, which would hide a missing CORS rule.
            .arg("-s3.allowedOrigins=http://none.invalid")
            .args(PORT_FLAGS.iter().zip(ports).map(|(flag, port)| format!("-{flag}={port}")))
            // A new master waits 15 s before it makes a second volume, and by default wants seven.
            .env("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log)
            .spawn()
            .expect("weed is on the PATH; `cargo xtask test` installs it");
        Self { endpoint: format!("http://127.0.0.1:{}", ports[0]), process, ports, folder }
    }

    async fn put(&self, path: &str, body: String) -> bool {
        let url = format!("{}/{path}", self.endpoint);
        let identity =
            aws_credential_types::Credentials::new(ACCESS_KEY, SECRET_KEY, None, None, "test").into();
        let mut settings = SigningSettings::default();
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        let params = SigningParams::builder().identity(&identity).region("us-east-1").name("s3");
        let params = params.time(SystemTime::now()).settings(settings).build().expect("complete parameters");
        let signable =
            SignableRequest::new("PUT", &url, [].into_iter(), SignableBody::Bytes(body.as_bytes()));
        let signed = sign(signable.expect("a valid URL"), &params.into()).expect("a signable request");

        let request = crate::native::client().put(&url).body(body);
        let request =
            signed.output().headers().fold(request, |request, (name, value)| request.header(name, value));
        request.send().await.is_ok_and(|reply| reply.status().is_success())
    }
}

impl Drop for Seaweed {
    fn drop(&mut self) {
        // Asked politely, it takes half a minute to stop.
        self.process.kill().ok();
        self.process.wait().ok();
        for (part, port) in PORT_FLAGS.iter().zip(self.ports) {
            if let Some(part) = part.strip_suffix(".port.grpc") {
                fs::remove_file(Path::new("/tmp").join(format!("seaweedfs-{part}-grpc-{port}.sock"))).ok();
            }
        }
    }
}
