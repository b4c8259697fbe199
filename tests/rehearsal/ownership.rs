//! A thing with a fixed name, and a setting that has to get its earlier value back.

use cfnkit_testing::Harm::*;
use cfnkit_testing::Scenario::*;
use cfnkit_testing::{Moto, Rehearsal, Verdict};
use serde_json::json;

use crate::flaws::expect;
use crate::{FLAWED_PROVIDER, with_verdict};

const NAMES: [&str; 2] = ["a", "b"];

fn fixed_name<'a>(quirks: &str) -> Rehearsal<'a> {
    let script = json!({
        "Type": "Custom::Fixed",
        "Valid": {"Bucket": "things", "Name": "a", "Text": "first"},
        "Changed": {"Bucket": "things", "Name": "a", "Text": "second"},
        "Replacing": {"Bucket": "things", "Name": "b", "Text": "first"},
        "Invalid": {"Bucket": "things", "Name": "a", "Text": ["not", "text"]},
    });
    Rehearsal::new(FLAWED_PROVIDER).args(quirks.split_whitespace()).script(script)
}

fn setting<'a>(quirks: &str) -> Rehearsal<'a> {
    fixed_name(quirks)
        .furnish(async |it| NAMES.into_iter().for_each(|name| _ = it.put_object("things", name, "earlier")))
}

fn setting_on<'a>(moto: &'a Moto, quirks: &str) -> Rehearsal<'a> {
    let path = |name| format!("/things/{name}");
    let furnish = async move |_: &_| {
        for name in NAMES {
            moto.put("s3", &path(name), "earlier").await;
        }
    };
    let observe =
        async move |_: &_| [("a", moto.get("s3", &path("a")).await), ("b", moto.get("s3", &path("b")).await)];
    fixed_name(quirks).moto(moto).furnish(furnish).observe(observe)
}

#[tokio::test]
async fn a_provider_that_claims_its_name_passes() {
    fixed_name("").run().await.unwrap().assert_complete();
}

#[tokio::test]
async fn taking_over_on_a_rename_loses_the_thing_only_when_the_rename_is_rolled_back() {
    let report = fixed_name("takes-over-on-rename").run().await.unwrap();
    assert_eq!(with_verdict(&report, Verdict::Failed), [RolledBackRename], "{report}");
    for rehearsal in [fixed_name, setting].map(|kind| kind("takes-over-on-rename")) {
        expect(rehearsal, RolledBackRename, &[LiveDeleted], "gone after the rollback: s3://things/a").await;
    }
}

#[tokio::test]
async fn taking_over_from_another_stack_loses_that_stacks_thing() {
    for rehearsal in [fixed_name, setting].map(|kind| kind("takes-over-from-other-stacks")) {
        expect(rehearsal, SecondStack, &[LiveDeleted], "when the second stack is deleted: s3://things/a")
            .await;
    }
}

#[tokio::test]
async fn refusing_a_thing_that_earlier_code_made_must_not_fail_the_rollback() {
    let evidence = "the object exists (for a thing that the function's earlier code made)";
    expect(fixed_name("refuses-existing"), ForeignPhysicalId, &[RollbackFails], evidence).await;
}

#[tokio::test]
async fn saving_the_earlier_value_after_the_write_loses_it_when_that_write_is_interrupted() {
    setting("saves-after-writing").only([Lifecycle, CancelledCreate]).run().await.unwrap().assert_complete();
    for (scenario, call) in [(CrashAtEachCall, 4), (ShortDeadline, 2)] {
        let evidence = format!("s3://things/a (interrupted at the Create's call {call} (PUT /things/a)");
        expect(setting("saves-after-writing"), scenario, &[NeighbourHarmed], &evidence).await;
    }
}

#[tokio::test]
async fn a_setting_is_judged_on_moto_too() {
    let moto = crate::moto::start();
    let report = setting_on(&moto, "").run().await.unwrap();
    report.assert_complete();
    assert!(report.changed_world);

    expect(
        setting_on(&moto, "saves-after-writing"),
        CrashAtEachCall,
        &[NeighbourHarmed],
        "changed or gone: a",
    )
    .await;
    expect(setting_on(&moto, "takes-over-on-rename"), RolledBackRename, &[LiveDeleted], "rollback: a").await;
}
