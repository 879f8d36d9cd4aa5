use memferry_core::ErrorCode;
use memferry_core::bucket::{Bucket, Credentials, Location, Settings};
use memferry_core::net::Patience;
use memferry_core::ports::{Folder, Input};
use memferry_tests::native;
use memferry_tests::seaweed::{ACCESS_KEY, SECRET_KEY, Seaweed};

use crate::{MIB, noise, read_from, upload};

fn connect(server: &Seaweed, key: &str, secret_key: &str) -> Bucket {
    let settings = Settings { endpoint: Some(server.endpoint.clone()), region: None };
    let location = Location::parse(&format!("s3://memories/{key}"), &settings).unwrap();
    let credentials = Credentials {
        access_key: ACCESS_KEY.to_owned().into(),
        secret_key: secret_key.to_owned().into(),
        ..Credentials::default()
    };
    Bucket::new(native::host(), location, credentials, Patience::default()).unwrap()
}

/// One test, since a server takes seconds to start.
#[tokio::test]
async fn seaweedfs_takes_what_is_written_and_gives_it_back() {
    let server = Seaweed::start("memories").await;
    let at = |key: &str| connect(&server, key, SECRET_KEY);

    for (name, length) in [("empty", 0), ("记忆 a+b=c&d%20(*)!?#.jsonl", 1_000), ("large", 20 * MIB)] {
        let content = noise(length);
        assert_eq!(
            upload(&at("night"), name, &content).await.unwrap(),
            format!("s3://memories/night/{name}")
        );
        let object = at(&format!("night/{name}")).open().await.unwrap();
        assert_eq!(object.size(), Some(length as u64));
        for offset in [0, length / 3, length] {
            assert!(
                read_from(&object, offset as u64).await.unwrap() == content[offset..],
                "{name} at {offset}"
            );
        }
    }

    let replaced = at("night/large").open().await.unwrap();
    upload(&at("night"), "large", &noise(10)).await.unwrap();
    assert_eq!(read_from(&replaced, 5).await.unwrap_err().code, ErrorCode::Mismatch);

    let folder = at("night");
    folder.create("dropped").await.unwrap().write(noise(17 * MIB)).await.unwrap();
    folder.discard_unfinished().await;
    assert!(at("night/large").open_sibling("dropped").await.unwrap().is_none());
    assert_eq!(at("night/dropped").open().await.err().unwrap().code, ErrorCode::NotFound);

    let stranger = connect(&server, "night/large", "wrong");
    assert_eq!(stranger.open().await.err().unwrap().code, ErrorCode::Auth);
    assert_eq!(upload(&stranger, "a", &noise(1)).await.unwrap_err().code, ErrorCode::Auth);
}
