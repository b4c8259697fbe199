//! Puts the sandbox on a loopback port.

use std::io;

use crate::server::Handler;
use crate::tls::Tls;
use crate::wire::{HttpRequest, HttpResponse};
use crate::{Reset, Sandbox, Server};

impl Sandbox {
    /// Serves HTTP on a free loopback port. Events made from now on have their `ResponseURL` there.
    pub async fn serve(&self) -> io::Result<Server> {
        self.serve_on(0).await
    }

    /// Like [`serve`](Self::serve), on a chosen port.
    pub async fn serve_on(&self, port: u16) -> io::Result<Server> {
        self.listen(port, None).await
    }

    /// Like [`serve`](Self::serve), over HTTPS. Clients must trust [`Server::ca_pem`].
    pub async fn serve_https(&self) -> io::Result<Server> {
        self.listen(0, Some(Tls::generate().map_err(io::Error::other)?)).await
    }

    async fn listen(&self, port: u16, tls: Option<Tls>) -> io::Result<Server> {
        let server = Server::start(port, tls, self.clone()).await?;
        self.state().endpoint.origin = Some(server.url().into());
        Ok(server)
    }
}

impl Handler for Sandbox {
    async fn handle(&self, request: HttpRequest) -> Result<HttpResponse, Reset> {
        Sandbox::handle(self, request).await
    }
}
