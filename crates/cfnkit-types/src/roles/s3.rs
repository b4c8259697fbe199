//! The ARNs of buckets and objects, as a policy's `Resource` takes them.

use cfnkit_template::Node;
use cfnkit_template::model::Text;

/// What a policy reads as a variable or a wildcard, and how it writes each as text. The `$` has to go first.
const ESCAPES: [(&str, &str); 3] = [("$", "${$}"), ("*", "${*}"), ("?", "${?}")];

pub(crate) fn bucket<'a>(name: &Node<'a>) -> Node<'a> {
    arn(name, Vec::new())
}

/// Exactly one key.
pub(crate) fn object<'a>(bucket: &Node<'a>, key: &Node<'a>) -> Node<'a> {
    arn(bucket, vec![Node::text("/", key.span), replace(key, &ESCAPES)])
}

/// Every key in the folder `prefix`, which may be blank or end in a slash.
pub(crate) fn objects<'a>(bucket: &Node<'a>, prefix: Option<&Node<'a>>) -> Node<'a> {
    let text = |text| Node::text(text, bucket.span);
    let folder = prefix.map_or(text("/"), |prefix| {
        // No function can test the prefix, so it gets a slash on each side, and a doubled one is then made single.
        let enclosed = join(vec![text("/"), prefix.clone(), text("/")]);
        replace(&enclosed, &[&[("//", "/")], &ESCAPES[..]].concat())
    });
    arn(bucket, vec![folder, text("*")])
}

fn arn<'a>(bucket: &Node<'a>, rest: Vec<Node<'a>>) -> Node<'a> {
    let start = Node::call("Fn::Sub", Node::text("arn:${AWS::Partition}:s3:::", bucket.span));
    join([vec![start, bucket.clone()], rest].concat())
}

/// Makes each replacement in turn: now if the text is known, and otherwise during deployment.
fn replace<'a>(text: &Node<'a>, replacements: &[(&'static str, &'static str)]) -> Node<'a> {
    let span = text.span;
    if let Some(known) = Text::of(text).literal() {
        return Node::text(
            replacements.iter().fold(known.to_owned(), |it, (old, new)| it.replace(old, new)),
            span,
        );
    }
    replacements.iter().fold(text.clone(), |text, (old, new)| {
        let parts = Node::call_with("Fn::Split", vec![Node::text(*old, span), text], span);
        Node::call_with("Fn::Join", vec![Node::text(*new, span), parts], span)
    })
}

fn join<'a>(parts: Vec<Node<'a>>) -> Node<'a> {
    let span = parts[0].span;
    Node::call_with("Fn::Join", vec![Node::text("", span), Node::list(parts, span)], span)
}
