use clap::value_parser;
use memferry_core::net::Patience;

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
pub struct PatienceArgs {
    /// Time-out of one request
    #[arg(long, value_name = "MS", default_value_t = Patience::default().timeout_ms, value_parser = value_parser!(u64).range(1..))]
    timeout_ms: u64,

    /// Retries after a network error, 429 or 5xx
    #[arg(long, value_name = "N", default_value_t = Patience::default().retries)]
    retries: u32,

    /// Longest wait for the pipeline or a rate limit
    #[arg(long, value_name = "MS", default_value_t = Patience::default().max_wait_ms, value_parser = value_parser!(u64).range(1..))]
    max_wait_ms: u64,
}

impl PatienceArgs {
    pub fn patience(&self) -> Patience {
        Patience { timeout_ms: self.timeout_ms, retries: self.retries, max_wait_ms: self.max_wait_ms }
    }
}
