//! Gives each password the policies that keep it for as long as anything that was set up with it may exist.

use std::collections::{BTreeSet, HashMap, HashSet};

use cfnkit_template::evaluate::Evaluator;
use cfnkit_template::model::{Case, Model, Unrolled, members, resources_mut};
use cfnkit_template::{Diagnostic, Guards, Node, Rewriter, Span, intrinsic, references};

use super::PASSWORD;

/// A replica, or an instance of a cluster, has the password of the database that one of these names.
const DATABASE_SOURCES: [&str; 4] = [
    "DBClusterIdentifier",
    "ReplicationSourceIdentifier",
    "SourceDBClusterIdentifier",
    "SourceDBInstanceIdentifier",
];

/// CloudFormation's limit for a stack, which also bounds the work here.
const MAX_RESOURCES: usize = 500;

/// What a resource takes passwords from.
struct User<'n> {
    /// The keys of the passwords that its properties read.
    passwords: HashSet<&'n str>,
    /// The logical ids in its [`DATABASE_SOURCES`].
    sources: Vec<&'n str>,
}

/// When something has to outlive its stack. Each set has the guards under any of which it does.
#[derive(Clone, Default)]
pub(super) struct Retention {
    /// It stays whatever happens, as with `Retain`.
    always: BTreeSet<Guards>,
    /// It stays unless its own creation is rolled back, when it holds no data yet.
    once_created: BTreeSet<Guards>,
}

/// Fills in the policies that a password lacks.
pub(super) fn add_policies(template: &mut Node, rewriter: &mut Rewriter) -> Result<(), Vec<Diagnostic>> {
    let needs = needs(template, rewriter.evaluator(), |it| rewriter.is_ours(it));
    for password in resources_mut(template) {
        let Some(need) = needs.get(password.key()) else { continue };
        let span = password.span;
        if password.value.get("DeletionPolicy").is_none() {
            let choices = [("RetainExceptOnCreate", &need.once_created), ("Retain", &need.always)];
            password.value.set("DeletionPolicy", policy(rewriter, &choices, span));
        }
        if password.value.get("UpdateReplacePolicy").is_none() {
            let choices = [("Retain", &(&need.once_created | &need.always))];
            password.value.set("UpdateReplacePolicy", policy(rewriter, &choices, span));
        }
    }
    Ok(())
}

/// The retention of each password that needs any, by its key in the template.
pub(super) fn needs(
    template: &Node,
    evaluator: &Evaluator,
    is_ours: impl Fn(&Node) -> bool,
) -> HashMap<String, Retention> {
    let is_password = |node: &Node| node.type_name() == PASSWORD && is_ours(node);
    let written = template.get("Resources").map(members).unwrap_or_default();
    if !written.iter().any(|it| is_password(&it.value)) {
        return HashMap::new();
    }
    // A loop's resources count as written too, since its collection may not be known yet.
    let unrolled = Unrolled::new(template, evaluator);
    let model = Model::with_loops(template, &unrolled);
    let resources: Vec<_> = model.with_patterns().collect();
    let passwords = resources.iter().filter(|it| is_password(it.node));
    let passwords: HashMap<_, _> = passwords.map(|it| (it.id, it.key)).collect();
    let passwords_in = |node: &Node| {
        let mut keys = HashSet::<&str>::new();
        references::names(node, &mut |id| keys.extend(passwords.get(id)));
        keys
    };
    let user = |resource| User {
        passwords: Node::get(resource, "Properties").map(passwords_in).unwrap_or_default(),
        sources: database_sources(resource),
    };
    let users: HashMap<_, _> = resources.iter().map(|it| (it.id, user(it.node))).collect();

    let mut needs: HashMap<_, Retention> = HashMap::new();
    let mut add = |keys: &HashSet<&str>, retention: &Retention| {
        keys.iter().for_each(|key| needs.entry(key.to_string()).or_default().include(retention));
    };
    for resource in &resources {
        let retention = Retention::of(resource.node);
        if !retention.is_empty() {
            with_sources(resource.id, &users).iter().for_each(|user| add(&user.passwords, &retention));
        }
    }
    // The template does not show what another stack, or SAM, sets up with a password.
    let outputs = template.get("Outputs").map(members).unwrap_or_default();
    let is_shared =
        |output: &&Node| output.get("Export").is_some() || intrinsic::has_secret_reference(output);
    let shared = outputs.iter().map(|it| &it.value).filter(is_shared).chain(template.get("Globals"));
    shared.for_each(|node| add(&passwords_in(node), &Retention::unknown()));
    needs
}

/// The last of `choices` whose guards hold, or else `Delete`.
fn policy(
    rewriter: &mut Rewriter,
    choices: &[(&'static str, &BTreeSet<Guards>)],
    span: Span,
) -> Node<'static> {
    let is_certain = |guards: &BTreeSet<Guards>| guards.contains(&Guards::new());
    let first = choices.iter().rposition(|(_, guards)| is_certain(guards)).unwrap_or_default();
    let mut policy = Node::text("Delete", span);
    for (name, guards) in choices[first..].iter().filter(|(_, guards)| !guards.is_empty()) {
        let chosen = Node::text(*name, span);
        policy = match rewriter.condition_for(guards, span) {
            Some(when) => Node::call_with("Fn::If", vec![Node::text(when, span), chosen, policy], span),
            None => chosen,
        };
    }
    policy
}

impl Retention {
    fn unknown() -> Self {
        Self { once_created: [Guards::new()].into(), ..Self::default() }
    }

    /// When `resource`, or a snapshot of it, outlives its stack.
    fn of(resource: &Node) -> Self {
        let mut retention = if leaves_data_behind(resource) { Self::unknown() } else { Self::default() };
        for (policy, guards) in policies(resource, "DeletionPolicy") {
            match policy.unwrap_or(default_deletion_policy(resource)) {
                "Delete" => {}
                "Snapshot" | "RetainExceptOnCreate" => _ = retention.once_created.insert(guards),
                _ => _ = retention.always.insert(guards),
            }
        }
        // What a replacement leaves behind has the password too, and is still there when the stack is deleted.
        let kept =
            policies(resource, "UpdateReplacePolicy").filter(|(it, _)| it.is_some_and(|it| it != "Delete"));
        retention.once_created.extend(kept.map(|(_, guards)| guards));
        retention
    }

    fn is_empty(&self) -> bool {
        self.always.is_empty() && self.once_created.is_empty()
    }

    fn include(&mut self, other: &Self) {
        self.always.extend(other.always.iter().cloned());
        self.once_created.extend(other.once_created.iter().cloned());
    }
}

/// Each value that the policy `name` may have, with `None` for the default. Any function but `Fn::If` may give
/// `Retain`, and so counts as that.
fn policies<'t>(resource: &'t Node, name: &str) -> impl Iterator<Item = (Option<&'t str>, Guards)> {
    Case { when: Vec::new(), value: resource.get(name) }.at(&[]).into_iter().map(|case| {
        // A condition whose name a loop has yet to complete cannot guard anything outside the loop.
        let guards = case.when.iter().filter(|(name, _)| !name.contains('{'));
        let policy = case.value.map(|it| it.as_str().unwrap_or("Retain"));
        (policy, guards.map(|(name, holds)| (name.to_string(), *holds)).collect())
    })
}

fn default_deletion_policy(resource: &Node) -> &'static str {
    let cluster = resource.at(&["Properties", "DBClusterIdentifier"]);
    let is_in_cluster = cluster.is_some_and(|it| !it.any_text(&|text| text == "AWS::NoValue"));
    match resource.type_name() {
        "AWS::RDS::DBCluster" => "Snapshot",
        "AWS::RDS::DBInstance" if !is_in_cluster => "Snapshot",
        _ => "Delete",
    }
}

/// Whether data may stay whatever the resource's policies say: it keeps backups, or has resources of its own.
fn leaves_data_behind(resource: &Node) -> bool {
    let property = |name| resource.at(&["Properties", name]).filter(|it| !intrinsic::is_no_value(it));
    let kind = resource.type_name();
    matches!(
        kind,
        "AWS::CloudFormation::Stack" | "AWS::CloudFormation::StackSet" | "AWS::Serverless::Application"
    ) || kind.ends_with("::MODULE")
        || property("FinalSnapshotName").is_some()
        || property("DeleteAutomatedBackups").is_some_and(|it| !it.is_true())
}

fn database_sources<'n>(resource: &'n Node) -> Vec<&'n str> {
    let mut ids = Vec::new();
    for source in DATABASE_SOURCES.iter().filter_map(|name| resource.at(&["Properties", name])) {
        references::names(source, &mut |id| ids.push(id));
    }
    ids
}

/// The resource `id`, and every database that it takes its password from.
fn with_sources<'u, 'n>(id: &str, users: &'u HashMap<&str, User<'n>>) -> Vec<&'u User<'n>> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![id], HashSet::new());
    while let Some(id) = pending.pop().filter(|_| found.len() < MAX_RESOURCES) {
        if let Some(user) = users.get(id).filter(|_| seen.insert(id)) {
            found.push(user);
            pending.extend(&user.sources);
        }
    }
    found
}
