//! `memferry serve`: the page, and a relay for the calls that a browser may not make itself.

mod guard;
mod page;
mod relay;
mod routes;
mod settings;

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::routing::{any, get};
use axum::{Router, middleware};
use memferry_core::{Result, error};
use tokio::net::TcpListener;

pub use page::Page;
pub use settings::Settings;

use crate::ports::Network;

struct Shared {
    token: guard::Token,
    settings: Settings,
    network: Network,
    page: Page,
}

pub struct Server {
    listener: TcpListener,
    port: u16,
    shared: Arc<Shared>,
}

impl Server {
    pub async fn bind(port: u16, page: Page, settings: Settings) -> Result<Self> {
        let listen = async {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
            std::io::Result::Ok((listener.local_addr()?.port(), listener, guard::Token::new()?))
        };
        let (port, listener, token) = listen.await.map_err(|cause| {
            error!(
                Busy,
                "Cannot listen on port {port}: {cause}; stop what is using it, or choose another with --port.",
                "无法监听端口 {port}：{cause}；请停止占用它的程序，或用 --port 指定其他端口。"
            )
        })?;
        Ok(Self {
            listener,
            port,
            shared: Arc::new(Shared { token, settings, network: Network::default(), page }),
        })
    }

    /// The token is in the fragment, which a browser sends to no server.
    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.shared.token.as_str())
    }

    pub async fn run(self) -> Result<()> {
        let router = Router::new()
            .route("/relay", any(relay::forward))
            .route("/relay/config", get(settings::show))
            .route_layer(middleware::from_fn_with_state(self.shared.clone(), guard::require_token))
            .fallback_service(get(page::show).with_state(self.shared.clone()))
            .layer(middleware::from_fn(guard::require_own_origin))
            .with_state(self.shared);
        let listener = axum::serve::ListenerExt::tap_io(self.listener, |connection| {
            // Only a matter of speed: small replies would otherwise wait for an acknowledgement.
            let _ = connection.set_nodelay(true);
        });
        axum::serve(listener, router).await.map_err(|cause| {
            error!(
                Service,
                "The server stopped: {cause}; start it again.", "服务已停止：{cause}；请重新启动。"
            )
        })
    }
}
