//! An account that the tests did not start, and so must leave as they found it.

mod sweep;

use std::ops::Deref;

use serde_json::Value;

use crate::{Emulator, Ministack, run};

/// Whatever a run makes has a name that starts with this, except what the provider's template names itself.
const MARK: &str = "cfnkit-test-";

/// A region of an account. Dropping it deletes what was made through it.
pub struct Account(Ministack);

impl Account {
    /// Takes the account `id` with this shell's credentials, or the emulator at a loopback `endpoint`.
    ///
    /// Refuses, having changed nothing, if the credentials are another account's or cfnkit is in use there.
    pub fn open(id: &str, region: &str, endpoint: Option<&str>) -> Result<Self, String> {
        if id.len() != 12 || !id.bytes().all(|digit| digit.is_ascii_digit()) {
            return Err(format!("ACCOUNT is {id:?}. Give the account's id, which has 12 digits."));
        }
        if region.is_empty() || !region.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-')) {
            return Err(format!("REGION is {region:?}. Give a region, such as eu-west-1."));
        }
        if let Some(url) = endpoint.filter(|url| !is_loopback(url)) {
            return Err(format!("ENDPOINT is {url:?}. Give http://127.0.0.1:PORT, or leave it out for AWS."));
        }
        // Short enough to survive in the names that CloudFormation makes from a stack's.
        let prefix = format!("{MARK}{:08x}-", fastrand::u32(..));
        let aws = Ministack(Emulator::attach(endpoint, region, prefix));

        let caller = aws.try_cli(&["sts", "get-caller-identity", "--query", "Account"])?;
        if caller != id {
            return Err(format!("The credentials are for account {caller}, not {id}. Set AWS_PROFILE."));
        }
        let found = in_the_way(&aws)?;
        if !found.is_empty() {
            return Err(format!(
                "{region} already has {}. The tests install and delete a provider of their own: \
                 choose a region without cfnkit, or delete what an interrupted run left.",
                found.join(", ")
            ));
        }
        let account = Self(aws);
        run(account.command("aws").args(["s3", "mb", &format!("s3://{}", account.name("code"))]))?;
        Ok(account)
    }
}

impl Deref for Account {
    type Target = Ministack;

    fn deref(&self) -> &Ministack {
        &self.0
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        let failures = sweep::sweep(self);
        if !failures.is_empty() {
            eprintln!("Delete what is left of {}* by hand:\n{}", self.name(""), failures.join("\n"));
            assert!(std::thread::panicking(), "the clean-up failed");
        }
    }
}

fn is_loopback(url: &str) -> bool {
    url.strip_prefix("http://127.0.0.1:").is_some_and(|port| port.parse::<u16>().is_ok())
}

fn in_the_way(aws: &Emulator) -> Result<Vec<String>, String> {
    let stacks =
        format!("{LIVE_STACKS} | [?StackName=='cfnkit' || starts_with(StackName, '{MARK}')].StackName");
    let functions =
        "Functions[?FunctionName=='cfnkit-provider' || FunctionName=='cfnkit-responder'].FunctionName";
    Ok([
        list(aws, &["cloudformation", "describe-stacks"], &stacks)?,
        list(aws, &["lambda", "list-functions"], functions)?,
        list(
            aws,
            &["ssm", "get-parameters-by-path", "--path", "/cfnkit", "--recursive"],
            "Parameters[].Name",
        )?,
    ]
    .concat())
}

const LIVE_STACKS: &str = "Stacks[?StackStatus!='DELETE_COMPLETE']";

/// The strings that `query` picks from every page of a listing.
fn list(aws: &Emulator, command: &[&str], query: &str) -> Result<Vec<String>, String> {
    let found = aws.try_cli(&[command, &["--query", query]].concat())?;
    Ok(found.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect())
}
