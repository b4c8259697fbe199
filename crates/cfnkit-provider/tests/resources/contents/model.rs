//! Random histories of updates, moves, renames, rollbacks and crashes. After each deployment the bucket holds exactly
//! the live resources' files and everybody else's objects.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use cfnkit_testing::{Fault, Gate};
use fastrand::Rng;
use tokio::time::sleep;

use super::*;
use crate::with;

const SEEDS: u64 = 40;
const DEPLOYMENTS: usize = 12;
/// The keys overlap, within a prefix and across the two.
const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "index.html", "www/a", "www/f"];
const PREFIXES: [&str; 2] = ["", "www/"];

type Objects = BTreeMap<String, String>;

/// A stack whose provider dies at the gate in `crash`, and then gets the event again.
fn mortal_stack(world: &InMemory, name: &str, crash: &Rc<RefCell<Gate>>) -> TestStack {
    let (provider, crash) = (world.clone(), Rc::clone(crash));
    TestStack::new(&world.sandbox, name, async move |payload| {
        let gate = crash.borrow().clone();
        tokio::select! {
            _ = provider.invoke(&payload) => return,
            () = gate.arrived() => drop(crash.replace(Gate::new())),
        }
        sleep(Duration::from_secs(60)).await;
        provider.invoke(&payload).await.unwrap();
    })
}

/// Returns how many deployments were applied, and how many failed.
async fn play(seed: u64) -> [usize; 2] {
    let (mut rng, (world, sandbox, _)) = (Rng::with_seed(seed), setup());
    if rng.bool() {
        sandbox.enable_versioning(SITE);
        sandbox.encrypt_with_kms(SITE);
    }
    let crash = Rc::new(RefCell::new(Gate::new()));
    let mut stacks = ["one", "two"].map(|name| mortal_stack(&world, name, &crash));
    let (mut live, mut theirs, mut counts) = ([Objects::new(), Objects::new()], Objects::new(), [0, 0]);

    for step in 0..DEPLOYMENTS {
        let key = format!("{}{}", PREFIXES[rng.usize(..2)], NAMES[rng.usize(..NAMES.len())]);
        if rng.u8(..5) == 0 && sandbox.object(SITE, &key).is_none() {
            sandbox.put_object(SITE, &key, "theirs");
            theirs.insert(key, "theirs".into());
        }
        sandbox.clear_faults();
        crash.replace(Gate::new());
        match rng.u8(..6) {
            0 => sandbox.inject(Fault::pause_before(&crash.borrow()).skip(rng.usize(..30))),
            1 | 2 => sandbox.inject(Fault::pause_after(&crash.borrow()).skip(rng.usize(..30))),
            _ => {}
        }

        let (which, prefix) = (rng.usize(..2), PREFIXES[usize::from(rng.u8(..4) == 0)]);
        let files = Objects::from_iter(
            (0..rng.u8(1..4)).map(|_| (NAMES[rng.usize(..NAMES.len())].into(), rng.u8(..2).to_string())),
        );
        let properties = with(release(&sandbox, &format!("{step}.zip"), json!(files)), "Prefix", prefix);
        let wanted = files.into_iter().map(|(name, text)| (format!("{prefix}{name}"), text)).collect();
        let (stack, new_id) = (&mut stacks[which], format!("Site{step}"));
        let (change, wanted) = match (stack.resources().keys().next().cloned(), rng.u8(..6)) {
            (None, _) => (stack.add(&new_id, CONTENTS, properties), wanted),
            (Some(id), 0) => (stack.remove(&id), Objects::new()),
            (Some(id), 1) => (stack.rename(&id, &new_id), live[which].clone()),
            (Some(id), _) => (stack.update(&id, properties), wanted),
        };
        let history =
            if rng.u8(..3) == 0 { change.another_resource_fails() } else { change }.attempted().await;

        for failure in history.failures() {
            let is_refusal = failure.reply.as_ref().is_ok_and(|it| it.reason.contains("did not write it"));
            assert!(failure.applies_change() && is_refusal, "seed {seed}, step {step}\n{history}");
            counts[1] += 1;
        }
        if history.is_applied() {
            (live[which], counts[0]) = (wanted, counts[0] + 1);
        }
        let expected = Vec::from_iter(live.iter().flatten().chain(&theirs));
        assert_eq!(
            site(&sandbox),
            json!(BTreeMap::from_iter(expected.clone())),
            "seed {seed}, step {step}\n{history}"
        );
        assert_eq!(
            sandbox.objects(SITE).len(),
            expected.len(),
            "seed {seed}, step {step}: a key has two owners"
        );
    }
    sandbox.clear_faults();
    for stack in &mut stacks {
        stack.delete().await;
    }
    assert_eq!(site(&sandbox), json!(theirs), "seed {seed}");
    counts
}

#[tokio::test(start_paused = true)]
async fn the_bucket_holds_exactly_the_live_resources_files_and_everybody_elses_objects() {
    let (mut applied, mut refused) = (0, 0);
    for seed in 0..SEEDS {
        let counts = play(seed).await;
        (applied, refused) = (applied + counts[0], refused + counts[1]);
    }
    assert!(applied > 150 && refused > 40, "{applied} applied, {refused} refused");
}
