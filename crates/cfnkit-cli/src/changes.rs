//! Shows what an event changed in the sandbox.

use cfnkit_testing::SandboxChange;

use crate::style::{BAD, FAINT, GOOD, STRONG, inert};

pub fn render(SandboxChange { kind, name, region, note, lines, .. }: &SandboxChange) -> String {
    let mut text = format!("  {kind} {STRONG}{}{STRONG:#}", inert(name));
    text.extend(region.as_ref().map(|region| format!(" in {}", inert(region))));
    text.extend(note.as_ref().map(|note| format!(" {FAINT}({}){FAINT:#}", inert(note))));
    for (sign, line) in lines {
        let style = match sign {
            '+' => GOOD,
            '=' => FAINT,
            _ => BAD,
        };
        text += &format!("\n    {style}{sign}{style:#} {}", inert(line));
    }
    text + "\n"
}

#[cfg(test)]
mod tests {
    use cfnkit_testing::{Code, Sandbox, Watcher, zip};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_function_left_changed_or_deleted_is_reported_without_its_values() {
        let sandbox = Sandbox::new();
        sandbox.create_function("f", Code::Zip(zip("own")), json!({})).unwrap();
        let mut watcher = Watcher::new(&sandbox);
        let mut shown = || anstream::adapter::strip_str(&render(&watcher.effects().changes[0])).to_string();

        sandbox.update_function("f", json!({"Environment": {"Variables": {"KEY": "secret"}}})).unwrap();
        assert_eq!(shown(), "  Function f (versions: none)\n    ! $LATEST has another Environment\n");
        sandbox.delete_function("f");
        assert_eq!(shown(), "  Function f (versions: none)\n    - the whole function\n");
    }
}
