//! A request that has no endpoint yet.

use http::header::CONTENT_LENGTH;
use http::{HeaderName, HeaderValue, Method};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Error;
use crate::sign::Signer;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Default)]
pub(crate) struct Message {
    pub(crate) method: String,
    /// The path, percent-encoded.
    pub(crate) path: String,
    /// The parts of the query, percent-encoded.
    pub(crate) query: Vec<String>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
}

impl Message {
    pub(super) fn post(content_type: &str, body: String) -> Self {
        let mut message = Self { method: "POST".into(), body: body.into_bytes(), ..Self::default() };
        message.default_header("content-type", content_type);
        message
    }

    /// Sets a header, unless a parameter has set it.
    pub(super) fn default_header(&mut self, name: &str, value: &str) {
        if !self.headers.iter().any(|(set, _)| set.eq_ignore_ascii_case(name)) {
            self.headers.push((name.to_owned(), value.to_owned()));
        }
    }

    pub(crate) fn into_request(
        self,
        endpoint: &str,
        signer: Option<&Signer>,
    ) -> Result<http::Request<Vec<u8>>, Error> {
        let mut url = format!("{}{}", endpoint.trim_end_matches('/'), self.path);
        if url.matches('/').count() == 2 {
            url.push('/');
        }
        if !self.query.is_empty() {
            url = format!("{url}?{}", self.query.join("&"));
        }
        let request = http::Request::builder().method(self.method.as_str()).uri(url);
        let mut request = request.body(self.body).map_err(Error::unbuildable)?;
        for (name, value) in self.headers {
            let name = HeaderName::try_from(name).map_err(Error::unbuildable)?;
            request.headers_mut().insert(name, HeaderValue::try_from(value).map_err(Error::unbuildable)?);
        }
        // A length that a parameter gives could be wrong, and would then leave the server waiting for more.
        request.headers_mut().remove(CONTENT_LENGTH);
        if let Some(signer) = signer {
            signer.sign(&mut request)?;
        }
        let length = request.body().len();
        if length > 0 || !matches!(*request.method(), Method::GET | Method::HEAD) {
            request.headers_mut().insert(CONTENT_LENGTH, length.into());
        }
        Ok(request)
    }
}

pub(crate) fn percent_encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(crate) fn percent_encode_segments(path: &str) -> String {
    Vec::from_iter(path.split('/').map(percent_encode)).join("/")
}

pub(super) fn form_field(name: &str, value: &str) -> String {
    format!("{}={}", percent_encode(name), percent_encode(value))
}
