use cfnkit_template::check::{Context, Property, Rule};
use cfnkit_template::model::Resource;
use cfnkit_template::{Diagnostic, Node};

use super::DEPLOYMENT;

pub(super) struct LocalCode;

impl Rule for LocalCode {
    const NAME: &str = "local-code";
    const FINDS: &str = "A local path as a deployment's `Code`.";

    fn check(cx: &Context) -> Vec<Diagnostic> {
        let has_text =
            |it: &&Resource| it.kind == DEPLOYMENT && it.given("Code").any(|(_, it)| it.as_str().is_some());
        let refused =
            cx.expanded.with_patterns().filter(has_text).flat_map(|it| Property::against_schema(cx, it));
        let in_place_of_code = refused.filter(|it| it.message.starts_with("Code "));
        in_place_of_code.chain(cx.all(DEPLOYMENT).filter_map(path_as_zip_file)).collect()
    }
}

fn path_as_zip_file(deployment: &Resource) -> Option<Diagnostic> {
    let is_path = |text: &str| {
        let is_file = [".zip", ".jar", ".py", ".js", ".mjs", "/"].iter().any(|end| text.ends_with(end));
        (is_file || text.starts_with("./") || text.starts_with("../")) && !text.contains(char::is_whitespace)
    };
    let mut inline = deployment.cases(&["Code", "ZipFile"]).into_iter();
    inline.any(|case| case.value.and_then(Node::as_str).is_some_and(is_path)).then(|| {
        let message = "ZipFile is the source itself, and this looks like a path, which nothing uploads. Upload the zip, \
                       and give S3Bucket and S3Key.";
        deployment.diagnostic_at("Code.ZipFile", message)
    })
}
