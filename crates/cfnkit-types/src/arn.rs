/// The parts of `arn:partition:service:region:account:resource`.
#[derive(Clone, Copy, Debug)]
pub struct Arn<'a> {
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    /// Reads the ARN of something that is in a region and an account.
    pub fn parse(text: &'a str) -> Option<Self> {
        let parts: Vec<_> = text.splitn(6, ':').collect();
        let ["arn", _partition, service, region, account, resource] = parts[..] else { return None };
        let is_whole = !parts.contains(&"") && !text.contains(char::is_whitespace);
        is_whole.then_some(Self { service, region, account, resource })
    }
}
