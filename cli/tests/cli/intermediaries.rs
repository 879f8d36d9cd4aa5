//! Proxies and a TLS server on loopback. Whatever address a proxy is asked for, it connects to its one server.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub const AUTHORITY: &str = include_str!("../certificates/authority.pem");
pub const CERTIFICATE: &str = include_str!("../certificates/server.pem");
pub const EXPIRED: &str = include_str!("../certificates/expired.pem");
pub const SELF_SIGNED: &str = include_str!("../certificates/self-signed.pem");
const KEY: &str = include_str!("../certificates/server-key.pem");

/// Returns the address, such as `127.0.0.1:41234`.
pub fn listen(answer: impl Fn(TcpStream) -> io::Result<()> + Clone + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || answer(stream));
        }
    });
    address
}

/// Answers every request with this status and a web page.
pub fn refusing(status: u16) -> String {
    listen(move |mut client| {
        read_head(&mut client)?;
        write!(
            client,
            "HTTP/1.1 {status} No\r\ncontent-type: text/html\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
        )?;
        io::copy(&mut client, &mut io::sink()).map(drop)
    })
}

/// Answers every request as an empty bucket would.
pub fn tls(certificate: &str) -> String {
    let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(KEY.as_bytes()).unwrap();
    #[allow(deprecated, reason = "it picks ring, which the client uses too")]
    let builder = ServerConfig::builder();
    let config = Arc::new(builder.with_no_client_auth().with_single_cert(chain, key).unwrap());
    listen(move |client| {
        let mut client = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), client);
        read_head(&mut client)?;
        let body = "<Error><Code>NoSuchKey</Code></Error>";
        write!(
            client,
            "HTTP/1.1 404 No\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
            body.len()
        )?;
        client.flush()
    })
}

/// Tunnels a `CONNECT`.
pub fn tunnel_to(server: String) -> String {
    listen(move |mut client| {
        assert!(read_head(&mut client)?.starts_with(b"CONNECT "));
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        splice(client, &server)
    })
}

/// SOCKS 5 with no password.
pub fn socks_to(server: String) -> String {
    listen(move |mut client| {
        let methods = read(&mut client, 2)?[1];
        read(&mut client, methods.into())?;
        client.write_all(&[5, 0])?;
        let is_name = read(&mut client, 4)?[3] == 3;
        let host_length = if is_name { read(&mut client, 1)?[0] } else { 4 };
        read(&mut client, usize::from(host_length) + 2)?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        splice(client, &server)
    })
}

fn read(stream: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn read_head(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.extend(read(stream, 1)?);
    }
    Ok(head)
}

fn splice(client: TcpStream, server: &str) -> io::Result<()> {
    let server = TcpStream::connect(server)?;
    let pass = |mut from: &TcpStream, mut to: &TcpStream| {
        _ = io::copy(&mut from, &mut to);
        _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        scope.spawn(|| pass(&client, &server));
        pass(&server, &client);
    });
    Ok(())
}
