//! Puts a request handler on a loopback port.

use std::error::Error;
use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use crate::Reset;
use crate::tls::Tls;

const MAX_BODY_BYTES: usize = 300 << 20;
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

type BoxError = Box<dyn Error + Send + Sync>;

/// A listening port. Dropping it closes the port and its connections.
#[derive(Debug)]
#[must_use = "the port closes when this is dropped"]
pub struct Server {
    url: String,
    ca_pem: Option<String>,
    task: JoinHandle<()>,
}

impl Server {
    /// Where it listens, such as `http://127.0.0.1:4599`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// For HTTPS, the certificate of the authority that was made for this server.
    pub fn ca_pem(&self) -> Option<&str> {
        self.ca_pem.as_deref()
    }

    pub(crate) async fn start(port: u16, tls: Option<Tls>, handler: impl Handler) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
        let (acceptor, ca_pem) = tls.map(|tls| (tls.acceptor, tls.ca_pem)).unzip();
        Ok(Self { url, ca_pem, task: tokio::spawn(accept(listener, acceptor, handler)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// What a [`Server`] gives its requests to.
pub(crate) trait Handler: Clone + Send + Sync + 'static {
    fn handle(&self, request: Request<Bytes>) -> impl Future<Output = Result<Response<Bytes>, Reset>> + Send;

    /// A larger request loses its connection.
    fn max_body_bytes(&self) -> usize {
        MAX_BODY_BYTES
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, handler: impl Handler) {
    let mut connections = JoinSet::new();
    loop {
        // A failure passes: the client gave up, or the process is out of file descriptors for now.
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        let (tls, handler) = (tls.clone(), handler.clone());
        connections.spawn(async move {
            stream.set_nodelay(true)?;
            match tls {
                Some(tls) => serve_connection(tls.accept(stream).await?, handler).await,
                None => serve_connection(stream, handler).await,
            }
        });
    }
}

/// An error from the handler drops the connection with no answer.
async fn serve_connection(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    handler: impl Handler,
) -> Result<(), BoxError> {
    let service = service_fn(move |request| answer(request, handler.clone()));
    Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
}

async fn answer(request: Request<Incoming>, handler: impl Handler) -> Result<Response<Full<Bytes>>, Reset> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, handler.max_body_bytes()).collect().await.map_err(|_| Reset)?.to_bytes();
    Ok(handler.handle(Request::from_parts(head, body)).await?.map(Full::new))
}
