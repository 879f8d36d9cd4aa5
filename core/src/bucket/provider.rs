//! What differs between the clouds.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provider {
    Obs,
    Cos,
    S3,
}

/// The names of environment variables, each list in order of preference.
pub(super) struct Variables {
    /// Access key, secret key and session token. They are taken as a set, never mixed.
    pub keys: &'static [[&'static str; 3]],
    pub region: &'static [&'static str],
    pub endpoint: &'static [&'static str],
}

impl Provider {
    const ALL: [Self; 3] = [Self::Obs, Self::Cos, Self::S3];

    /// Splits `obs://rest`.
    pub fn of_url(url: &str) -> Option<(Self, &str)> {
        let (scheme, rest) = url.trim().split_once("://")?;
        Some((Self::ALL.into_iter().find(|cloud| cloud.scheme().eq_ignore_ascii_case(scheme))?, rest))
    }

    pub fn of_host(host: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|cloud| cloud.domains().iter().any(|domain| host.ends_with(domain)))
    }

    /// Also the label before the region in the cloud's host names.
    pub fn scheme(self) -> &'static str {
        match self {
            Self::Obs => "obs",
            Self::Cos => "cos",
            Self::S3 => "s3",
        }
    }

    /// Whether this label of a host name is the one before the region. COS has another for its private network.
    pub fn is_service_label(self, label: &str) -> bool {
        label == self.scheme() || (self == Self::Cos && label == "cos-internal")
    }

    /// The usual domain, then that of the separate cloud or, for COS, its second one.
    fn domains(self) -> &'static [&'static str] {
        match self {
            Self::Obs => &[".myhuaweicloud.com", ".myhuaweicloud.eu"],
            Self::Cos => &[".myqcloud.com", ".tencentcos.cn"],
            Self::S3 => &[".amazonaws.com", ".amazonaws.com.cn"],
        }
    }

    pub fn host(self, region: &str) -> String {
        let separate = match self {
            Self::Obs => region == "eu-west-101",
            Self::Cos => false,
            Self::S3 => region.starts_with("cn-"),
        };
        format!("{}.{region}{}", self.scheme(), self.domains()[usize::from(separate)])
    }

    pub fn example_region(self) -> &'static str {
        match self {
            Self::Obs => "cn-southwest-2",
            Self::Cos => "ap-guangzhou",
            Self::S3 => "us-east-1",
        }
    }

    pub fn variables(self) -> Variables {
        match self {
            Self::Obs => Variables {
                keys: &[
                    ["OBS_ACCESS_KEY_ID", "OBS_SECRET_ACCESS_KEY", "OBS_SECURITY_TOKEN"],
                    ["HUAWEICLOUD_SDK_AK", "HUAWEICLOUD_SDK_SK", "HUAWEICLOUD_SDK_SECURITY_TOKEN"],
                ],
                region: &["OBS_REGION"],
                endpoint: &["OBS_ENDPOINT"],
            },
            Self::Cos => Variables {
                keys: &[
                    ["COS_SECRET_ID", "COS_SECRET_KEY", "COS_SESSION_TOKEN"],
                    ["TENCENTCLOUD_SECRET_ID", "TENCENTCLOUD_SECRET_KEY", "TENCENTCLOUD_SESSION_TOKEN"],
                ],
                region: &["COS_REGION"],
                endpoint: &["COS_ENDPOINT"],
            },
            Self::S3 => Variables {
                keys: &[["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]],
                region: &["AWS_REGION", "AWS_DEFAULT_REGION"],
                endpoint: &["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"],
            },
        }
    }
}
