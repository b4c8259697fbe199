//! Which names suggest a secret.

/// How the names of properties that hold secrets end, in lower case.
const ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "authkey",
    "connectionstring",
    "credentials",
    "environment",
    "keymaterial",
    "passphrase",
    "password",
    "passwords",
    "presharedkey",
    "privatekey",
    "secret",
    "secretkey",
    "secretstring",
    "token",
    "userdata",
    "variables",
];

/// Whether the property or member `name` may hold a secret. `subject` is the resource type or the operation.
pub fn is_secret_name(subject: &str, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (subject.trim_end_matches('s').ends_with("ApiKey") && matches!(name.as_str(), "value" | "key"))
}
