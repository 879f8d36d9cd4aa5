use memferry_core::bucket::{Location, Settings, from_environment, is_url};
use memferry_core::{ErrorCode, Result};

fn locate(url: &str, region: &str, endpoint: &str) -> Result<Location> {
    Location::parse(url, &Settings { region: Some(region.into()), endpoint: Some(endpoint.into()) })
}

#[test]
fn each_cloud_is_addressed_as_it_demands() {
    // URL | region | endpoint | address | region signed
    let table = "
        obs://bkt/a.jsonl  | cn-east-4    | | https://bkt.obs.cn-east-4.myhuaweicloud.com/a.jsonl | cn-east-4
        OBS://bkt//a       | EU-WEST-101  | | https://bkt.obs.eu-west-101.myhuaweicloud.eu/a | eu-west-101
        obs://my.bkt/a     | cn-east-4    | | https://my.bkt.obs.cn-east-4.myhuaweicloud.com/a | cn-east-4
        cos://bkt-125/a    | ap-guangzhou | | https://bkt-125.cos.ap-guangzhou.myqcloud.com/a | ap-guangzhou
        s3://bkt/a         |              | | https://bkt.s3.us-east-1.amazonaws.com/a | us-east-1
        s3://bkt           | cn-north-1   | | https://bkt.s3.cn-north-1.amazonaws.com.cn/ | cn-north-1
        s3://my.bkt/a      | eu-west-1    | | https://s3.eu-west-1.amazonaws.com/my.bkt/a | eu-west-1
        s3://bkt/记 +%?#.x | |              | https://bkt.s3.us-east-1.amazonaws.com/%E8%AE%B0%20%2B%25%3F%23.x | us-east-1
        obs://bkt/a | | obs.cn-east-4.myhuaweicloud.com | https://bkt.obs.cn-east-4.myhuaweicloud.com/a | cn-east-4
        obs://obs/a | | obs.cn-east-4.myhuaweicloud.com | https://obs.obs.cn-east-4.myhuaweicloud.com/a | cn-east-4
        s3://bkt/a  | us-west-2 | https://bkt.obs.cn-east-4.myhuaweicloud.com/ | https://bkt.obs.cn-east-4.myhuaweicloud.com/a | cn-east-4
        cos://bkt-125/a | | cos.ap-nanjing.tencentcos.cn | https://bkt-125.cos.ap-nanjing.tencentcos.cn/a | ap-nanjing
        cos://bkt-125/a | | https://bkt-125.cos.ap-nanjing.tencentcos.cn | https://bkt-125.cos.ap-nanjing.tencentcos.cn/a | ap-nanjing
        s3://bkt-125/a  | | cos-internal.ap-nanjing.tencentcos.cn | https://bkt-125.cos-internal.ap-nanjing.tencentcos.cn/a | ap-nanjing
        cos://bkt-125/a | | bkt-125.cos-internal.ap-nanjing.tencentcos.cn | https://bkt-125.cos-internal.ap-nanjing.tencentcos.cn/a | ap-nanjing
        obs://bkt/a | r1 | obs.corp.example         | https://bkt.obs.corp.example/a | r1
        obs://bkt/a |    | http://127.0.0.1:9000    | http://127.0.0.1:9000/bkt/a | us-east-1
        cos://bkt/a |    | http://localhost:9000/   | http://localhost:9000/bkt/a | us-east-1
        s3://minio/a |   | https://minio.example:443 | https://minio.example/minio/a | us-east-1
        s3://bkt/a  | r1 | https://{bucket}.s3.example | https://bkt.s3.example/a | r1";
    for row in table.trim().lines() {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let location = locate(cells[0], cells[1], cells[2]).unwrap();
        assert_eq!((location.http_url().as_str(), location.region()), (cells[3], cells[4]), "{row}");
    }
}

#[test]
fn an_address_that_cannot_be_right_is_refused_without_repeating_a_key() {
    let long = format!("s3://bkt/{}", "a".repeat(1025));
    for (url, region, endpoint, cause) in [
        ("obs://bkt/a", "", "", "BucketRegion"),
        ("cos://bkt/a", "ap guangzhou", "", "region id"),
        ("s3://", "", "", "name"),
        ("s3://id:marker/x@bkt/a", "", "", "name"),
        ("ftp://marker@bkt/a", "", "", "not a bucket URL"),
        ("s3://bkt/a/../b", "", "", ".."),
        (long.as_str(), "", "", "1024"),
        ("s3://bkt/a", "", "https://id:marker@s3.example", "endpoint"),
        ("s3://bkt/a", "", "https://s3.example/?key=marker", "endpoint"),
        ("s3://bkt/a", "", "file:///tmp", "endpoint"),
    ] {
        let error = locate(url, region, endpoint).unwrap_err();
        assert_eq!(error.code, ErrorCode::Usage);
        assert!(error.to_string().contains(cause), "{url}: {error}");
        assert!(!format!("{error:?}").contains("marker"), "{error}");
    }
}

#[test]
fn a_path_is_not_a_bucket_url() {
    assert!(is_url("cos://bkt/a") && !is_url("backup/s3://a") && !is_url("C:\\a") && !is_url("https://a"));
}

#[test]
fn keys_come_as_a_set_from_the_variables_of_the_right_cloud() {
    let find = |url, extra: &[(&str, &str)]| {
        let amazon =
            [("AWS_ACCESS_KEY_ID", "aws"), ("AWS_SECRET_ACCESS_KEY", "s"), ("AWS_SESSION_TOKEN", "t")];
        let variables = [&amazon[..], &[("OBS_REGION", "cn-east-4")], extra].concat();
        let variable =
            |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, v)| v.to_string());
        let (_, keys) = from_environment(url, Settings::default(), variable)?;
        Result::<_>::Ok(format!("{}/{}", keys.access_key.expose(), keys.session_token.expose()))
    };
    assert_eq!(find("s3://bkt", &[]).unwrap(), "aws/t");
    assert_eq!(
        find("obs://bkt", &[("OBS_ACCESS_KEY_ID", "obs"), ("OBS_SECRET_ACCESS_KEY", "s")]).unwrap(),
        "obs/"
    );
    assert_eq!(find("obs://bkt", &[("OBS_ENDPOINT", "http://127.0.0.1:9000")]).unwrap(), "aws/t");
    assert!(find("obs://bkt", &[]).unwrap_err().to_string().contains("OBS_ACCESS_KEY_ID"));
}
