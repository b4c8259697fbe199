//! Plain HTTP requests to an emulator.

use std::io;

use bytes::Bytes;
use http::request::Builder;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::REGION;

/// A request for `service`. An emulator reads the service and region from the signature, and checks no more.
pub(crate) fn request(service: &str, method: Method, path: &str) -> Builder {
    let scope = format!("test/20270101/{REGION}/{service}/aws4_request");
    let signature = format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0");
    Request::builder().method(method).uri(path).header("authorization", signature)
}

/// Sends `request` on a new connection to `address`, which is a host and a port.
pub(crate) async fn send(address: &str, mut request: Request<Bytes>) -> io::Result<Response<Bytes>> {
    request.headers_mut().entry("host").or_insert(address.parse().map_err(io::Error::other)?);
    let stream = TokioIo::new(TcpStream::connect(address).await?);
    let exchange = async {
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
        tokio::spawn(connection);
        let (head, body) = sender.send_request(request.map(Full::new)).await?.into_parts();
        Ok::<_, hyper::Error>(Response::from_parts(head, body.collect().await?.to_bytes()))
    };
    exchange.await.map_err(io::Error::other)
}
