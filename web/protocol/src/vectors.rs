//! Search by meaning in this browser, and the task that makes its vectors.

use memferry_core::Error;
use memferry_core::search::EmbeddingService;
use memferry_core::stores::local::Coverage;
use serde::{Deserialize, Serialize};

/// There is no task until [`MakeVectors`] has named a service. Changes come as [`Event::Vectors`](crate::Event::Vectors).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DescribeVectors;

/// Starts or resumes the task, which then also takes the memories of later imports. The vectors that there are stay if the
/// same model answers. A wrong key, address or name fails the call, and changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MakeVectors(pub EmbeddingService);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PauseVectors;

/// Forgets the service, and deletes the vectors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RemoveVectors;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VectorTask {
    pub service: EmbeddingService,
    pub coverage: Coverage,
    pub state: VectorState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum VectorState {
    /// In this tab or another.
    Running,
    Paused,
    /// Send [`SetKey`](crate::SetKey), then [`MakeVectors`].
    NeedsKey,
    /// The code is `Mismatch` if another model answers than the one that made the vectors.
    Failed(Error),
    Complete,
}
