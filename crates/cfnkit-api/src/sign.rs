//! Signature Version 4.

use std::time::SystemTime;

use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode, sign,
};
use aws_sigv4::sign::v4::SigningParams;

use crate::{Credentials, Error};

pub(crate) struct Signer<'a> {
    pub(crate) credentials: &'a Credentials,
    pub(crate) time: SystemTime,
    pub(crate) name: &'a str,
    pub(crate) region: &'a str,
    /// S3 signs the path exactly as it is sent, and wants the body's digest in a header.
    pub(crate) is_s3: bool,
    pub(crate) payload: Payload,
}

#[derive(PartialEq)]
pub(crate) enum Payload {
    Signed,
    Unsigned,
}

impl Signer<'_> {
    pub(crate) fn sign(&self, request: &mut http::Request<Vec<u8>>) -> Result<(), Error> {
        let mut settings = SigningSettings::default();
        if self.is_s3 {
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        }
        if self.is_s3 || self.payload == Payload::Unsigned {
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        }
        let identity = self.credentials.clone().into();
        let scope = SigningParams::builder().identity(&identity).region(self.region).name(self.name);
        let scope = scope.time(self.time).settings(settings).build().map_err(Error::unbuildable)?;

        // CodeArtifact takes an asset's digest as a parameter in this header, and the signature has to agree with it.
        let given = request.headers().get("x-amz-content-sha256").and_then(|digest| digest.to_str().ok());
        let body = match (&self.payload, given) {
            (Payload::Unsigned, _) => SignableBody::UnsignedPayload,
            (Payload::Signed, Some(digest)) => SignableBody::Precomputed(digest.to_owned()),
            (Payload::Signed, None) => SignableBody::Bytes(request.body()),
        };
        let headers =
            request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let signable =
            SignableRequest::new(request.method().as_str(), request.uri().to_string(), headers, body);
        let signed =
            sign(signable.map_err(Error::unbuildable)?, &scope.into()).map_err(Error::unbuildable)?;
        signed.into_parts().0.apply_to_request_http1x(request);
        Ok(())
    }
}
