/// What an instance puts in the description of a version or a parameter, to show that it made it.
///
/// It is stored in users' accounts, so the form can never change.
pub(crate) fn mark(token: &str) -> String {
    format!("[cfnkit:{token}]")
}
