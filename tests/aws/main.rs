//! `make test-aws`: the scenarios that make sense on an account, and questions that only AWS can answer.
//!
//! This is a binary of its own so that no setting can point `make test` at an account.

#[path = "../scenarios/blue_green.rs"]
mod blue_green;
#[path = "../scenarios/functions.rs"]
mod functions;
#[path = "../scenarios/password.rs"]
mod password;
mod questions;
mod spy;
#[path = "../scenarios/thumbnailer.rs"]
mod thumbnailer;

use std::env;

use cfnkit_e2e::Account;

fn anywhere() -> Account {
    let [id, region, endpoint] = ["CFNKIT_TEST_ACCOUNT", "CFNKIT_TEST_REGION", "CFNKIT_TEST_ENDPOINT"]
        .map(|name| env::var(name).unwrap_or_default());
    Account::open(&id, &region, Some(endpoint.as_str()).filter(|url| !url.is_empty())).unwrap_or_else(
        |refusal| {
            eprintln!("\nerror: {refusal}");
            // Every later test would be refused too.
            std::process::exit(2)
        },
    )
}
