//! Huawei OBS, Tencent COS and S3.
