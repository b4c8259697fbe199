//! What gets published.

use std::time::Duration;

use cfnkit_testing::{Fault, Gate, Operation, function_arn};
use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_deployment_owns_a_version_and_latest_ends_as_it_began() {
    let (world, own) = world();
    let blue = deploy(&world, "Blue", with(release(&world, "blue"), "FunctionName", function_arn(API))).await;

    assert_is_release(&published(&world, &blue), "blue");
    assert_eq!(blue.physical_id, format!("{}:{}", function_arn(API), number(&blue)));
    assert_eq!(
        (&blue.data["VersionArn"], &blue.data["CodeSha256"]),
        (&json!(blue.physical_id), &json!(code_sha256(&zip("blue"))))
    );
    assert!(
        published(&world, &blue).settings["Description"].as_str().unwrap().starts_with("The API [cfnkit:")
    );
    assert_tidy(&world, &own, &[&blue]);
    // One update's time, the least that Lambda allows, and a poll or two.
    assert!(world.sandbox.time_latest_held(API, &code_sha256(&zip("blue"))) < Duration::from_millis(1200));
}

#[tokio::test(start_paused = true)]
async fn eight_at_once_each_get_their_own() {
    let (world, own) = world();
    world.sandbox.set_latency(Duration::from_millis(20));
    let colours: Vec<_> = (0..8).map(|n| format!("colour{n}")).collect();
    let each = colours
        .iter()
        .zip(128..)
        .map(|(it, memory)| deploy(&world, it, with(release(&world, it), "MemorySize", memory)));
    let replies = join_all(each).await;
    for ((reply, colour), memory) in replies.iter().zip(&colours).zip(128..) {
        assert_is_release(&published(&world, reply), colour);
        assert_eq!(published(&world, reply).settings["MemorySize"], memory);
    }
    assert_tidy(&world, &own, &replies.iter().collect::<Vec<_>>());
}

fn every_setting() -> Value {
    json!({
        "Architectures": ["arm64"],
        "DeadLetterConfig": {"TargetArn": "arn:aws:sqs:us-east-1:123456789012:dead"},
        "EphemeralStorage": {"Size": 1024},
        "FileSystemConfigs": [{"Arn": "arn:aws:elasticfilesystem:us-east-1:123456789012:access-point/fsap-1", "LocalMountPath": "/mnt/data"}],
        "Handler": "index.other",
        "Layers": [LAYER],
        "LoggingConfig": {"LogFormat": "JSON", "ApplicationLogLevel": "DEBUG", "SystemLogLevel": "INFO", "LogGroup": "/elsewhere"},
        "MemorySize": 256,
        "Runtime": "nodejs24.x",
        "Timeout": 30,
        "TracingConfig": {"Mode": "Active"},
        "VpcConfig": {"SubnetIds": ["subnet-1", "subnet-2"], "SecurityGroupIds": ["sg-1"], "Ipv6AllowedForDualStack": true},
    })
}

#[tokio::test(start_paused = true)]
async fn each_setting_alone_publishes_a_new_version_and_is_put_back() {
    let (world, own) = world();
    let blue = resource(&world, "Blue");
    let (mut old, mut reply) = (from_latest(), deploy(&world, "Blue", from_latest()).await);
    let mut settings = with(every_setting(), "Environment", variables("new"));
    settings["KMSKeyArn"] = "arn:aws:kms:us-east-1:123456789012:key/1".into();
    for (name, value) in settings.as_object().unwrap() {
        let new = with(from_latest(), &name.replace("KMS", "Kms"), value.clone());
        let replaced = reply.physical_id;
        reply = succeeded(world.send(&blue.update(&replaced, old.clone(), new.clone())).await);
        world.ok(blue.delete(&replaced, std::mem::replace(&mut old, new))).await;

        let version = published(&world, &reply);
        let expected = with(own.settings.clone(), "Description", version.settings["Description"].clone());
        assert_eq!(version.settings, with(expected, name, value.clone()));
        assert_tidy(&world, &own, &[&reply]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_given_setting_replaces_the_functions_whole() {
    let (world, own) = world_with(Code::Zip(zip("own")), every_setting());
    let resets = json!({
        "FunctionName": API, "Code": {"FromLatest": true}, "Environment": {}, "Layers": [], "VpcConfig": {},
        "DeadLetterConfig": {}, "FileSystemConfigs": [], "LoggingConfig": {"LogFormat": "Text"},
    });
    let reply = deploy(&world, "Blue", resets).await;
    let settings = published(&world, &reply).settings;
    for name in ["Environment", "Layers", "VpcConfig", "DeadLetterConfig", "FileSystemConfigs"] {
        assert_eq!(settings[name], Value::Null, "{name}");
    }
    assert_eq!(settings["LoggingConfig"], json!({"LogFormat": "Text", "LogGroup": "/aws/lambda/api"}));
    assert_tidy(&world, &own, &[&reply]);
}

#[tokio::test(start_paused = true)]
async fn an_omitted_setting_is_the_functions_own_in_either_order() {
    for order in [["Blue", "Green"], ["Green", "Blue"]] {
        let (world, own) = world();
        for name in order {
            let properties = if name == "Blue" {
                with(release(&world, "blue"), "Layers", vec![LAYER])
            } else {
                from_latest()
            };
            let mut version = published(&world, &deploy(&world, name, properties).await);
            version.settings["Description"] = "The API".into();
            assert_eq!(version == own, name == "Green");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn identical_deployments_never_share_a_version_with_each_other_or_an_older_one() {
    for compares_content in [false, true] {
        let (world, own) = world();
        world.sandbox.publish_compares_content(compares_content);
        let older = world.sandbox.publish_version(API, "theirs").unwrap();
        world.sandbox.put_object("code", "same-bytes", zip("own"));
        let same_bytes = json!({"FunctionName": API, "Code": {"S3Bucket": "code", "S3Key": "same-bytes"}});
        let all =
            [from_latest(), from_latest(), same_bytes, release(&world, "blue"), release(&world, "blue")];

        let mut made = Vec::new();
        for (index, properties) in all.iter().enumerate() {
            made.push(deploy(&world, &format!("R{index}"), properties.clone()).await);
        }
        assert_eq!(world.sandbox.versions(API).len(), 6);
        for (index, (reply, properties)) in made.iter().zip(all).enumerate() {
            world.ok(resource(&world, &format!("R{index}")).delete(&reply.physical_id, properties)).await;
            assert_eq!(world.sandbox.versions(API).len(), 5 - index);
        }
        assert!(world.sandbox.versions(API).contains_key(&older) && world.sandbox.latest(API) == own);
    }
}

#[tokio::test(start_paused = true)]
async fn a_baseline_is_published_anew_if_the_newest_version_was_deleted() {
    let (world, own) = world();
    let deleted = world.sandbox.publish_version(API, "theirs").unwrap();
    world.sandbox.delete_version(API, deleted).unwrap();
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn inline_code_is_zipped_under_the_name_that_its_runtime_loads() {
    let (world, _) = world();
    for (runtime, file) in [("python3.13", "index.py"), ("nodejs24.x", "index.js")] {
        let properties = json!({"FunctionName": API, "Runtime": runtime, "Code": {"ZipFile": "é☃"}});
        let bytes = published(&world, &deploy(&world, &runtime[..4], properties).await).zip.unwrap();
        let mut archive = ::zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
        let entry = archive.by_name(file).unwrap();
        assert_eq!(entry.unix_mode().unwrap() & 0o777, 0o644);
        assert_eq!(std::io::read_to_string(entry).unwrap(), "é☃");
    }
}

#[tokio::test(start_paused = true)]
async fn an_image_goes_back_by_digest_though_its_tag_has_moved() {
    let world = crate::world();
    let tag = "123456789012.dkr.ecr.us-east-1.amazonaws.com/api:latest";
    world.sandbox.push_image(tag, "own");
    let own = furnish(&world.sandbox, Code::Image(tag.into()), json!({}));
    let newer = world.sandbox.push_image(tag, "blue");

    let properties =
        json!({"FunctionName": API, "Code": {"ImageUri": tag}, "ImageConfig": {"Command": ["blue"]}});
    refuse(&world, with(properties.clone(), "CodeSha256", own.code_sha256.as_str()), &["CodeSha256 expects"])
        .await;
    let blue = deploy(&world, "Blue", properties).await;
    let version = published(&world, &blue);
    assert_eq!(
        (version.image, &version.settings["ImageConfig"]),
        (Some(newer), &json!({"Command": ["blue"]}))
    );
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn an_object_version_or_a_hash_pins_the_code_under_a_reused_key() {
    let (world, own) = world();
    world.sandbox.enable_versioning("code");
    let upload = |colour| world.sandbox.put_object("code", "api.zip", zip(colour)).unwrap();
    let expecting = |colour| json!({"FunctionName": API, "Code": {"S3Bucket": "code", "S3Key": "api.zip"}, "CodeSha256": code_sha256(&zip(colour))});
    let blue = resource(&world, "Blue");
    let first_upload = upload("one");
    let one = deploy(&world, "Blue", expecting("one")).await;
    upload("two");
    let two = succeeded(world.send(&blue.update(&one.physical_id, expecting("one"), expecting("two"))).await);
    assert_eq!(published(&world, &two).zip.unwrap(), zip("two"));

    upload("three");
    let slower = with(expecting("two"), "Timeout", 9);
    failed(
        world.send(&blue.update(&two.physical_id, expecting("two"), slower.clone())).await,
        &["CodeSha256 expects"],
    );
    assert_eq!(world.send(&blue.update(&two.physical_id, slower, expecting("two"))).await, two);
    assert_eq!(world.sandbox.time_latest_held(API, &code_sha256(&zip("three"))), Duration::ZERO);

    let mut pinned = expecting("one");
    pinned["Code"]["S3ObjectVersion"] = first_upload.into();
    let green = deploy(&world, "Green", pinned).await;
    assert_tidy(&world, &own, &[&one, &two, &green]);
}

#[tokio::test(start_paused = true)]
async fn an_update_in_progress_and_slow_updates_are_waited_for() {
    let (world, own) = world();
    world.sandbox.set_update_delay(Duration::from_secs(50));
    world.sandbox.update_function(API, json!({"Timeout": 9})).unwrap();
    let (blue, green) = tokio::join!(
        deploy(&world, "Blue", release(&world, "blue")),
        // It is not kept waiting for so long that it has to pass the work on.
        async {
            sleep(Duration::from_secs(200)).await;
            deploy(&world, "Green", release(&world, "green")).await
        }
    );
    assert_is_release(&published(&world, &green), "green");
    assert_eq!(published(&world, &blue).settings["Timeout"], 9);
    assert_eq!(world.sandbox.latest(API).settings, with(own.settings, "Timeout", 9));
}

#[tokio::test(start_paused = true)]
async fn a_function_that_is_still_being_created_is_waited_for() {
    let (world, own) = world();
    world.sandbox.make_pending(API, Duration::from_secs(90));
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    assert_is_release(&published(&world, &blue), "blue");
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn a_snapshot_is_waited_for_with_latest_restored_and_the_lock_free() {
    let (world, own) = world();
    world.sandbox.set_snapshot_delay(Duration::from_secs(300));
    let snap_start = with(release(&world, "blue"), "SnapStart", json!({"ApplyOn": "PublishedVersions"}));
    let started = Instant::now();
    let (blue, green) = tokio::join!(deploy(&world, "Blue", snap_start), async {
        sleep(Duration::from_secs(10)).await;
        assert_eq!(world.sandbox.latest(API), own);
        let green = deploy(&world, "Green", release(&world, "green")).await;
        assert!(started.elapsed() < Duration::from_secs(20));
        green
    });
    assert!(started.elapsed() >= Duration::from_secs(300));
    assert_tidy(&world, &own, &[&blue, &green]);
}

#[tokio::test(start_paused = true)]
async fn the_baseline_of_a_snapstart_function_goes_once_lambda_lets_it() {
    let (world, own) =
        world_with(Code::Zip(zip("own")), json!({"SnapStart": {"ApplyOn": "PublishedVersions"}}));
    world.sandbox.set_snapshot_delay(Duration::from_secs(60));
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn the_restore_leaves_what_somebody_changed_meanwhile() {
    let ((world, own), gate) = (world(), Gate::new());
    world.sandbox.inject(Fault::pause_after(&gate).on(Operation::PublishVersion).skip(1));
    let (blue, ()) =
        tokio::join!(deploy(&world, "Blue", with(release(&world, "blue"), "Timeout", 20)), async {
            gate.arrived().await;
            world.sandbox.update_function(API, json!({"Timeout": 9, "MemorySize": 512})).unwrap();
            world.sandbox.finish_update(API);
            world.sandbox.update_function_code(API, Code::Zip(zip("hotfix"))).unwrap();
            gate.release();
        });
    assert_is_release(&published(&world, &blue), "blue");
    let latest = world.sandbox.latest(API);
    assert_eq!(
        (latest.zip.unwrap(), latest.settings),
        (zip("hotfix"), with(with(own.settings, "Timeout", 9), "MemorySize", 512))
    );
}

#[tokio::test(start_paused = true)]
async fn latest_is_not_left_on_the_same_image_in_another_repository() {
    let world = crate::world();
    let [own, theirs] =
        ["prod", "staging"].map(|it| format!("123456789012.dkr.ecr.us-east-1.amazonaws.com/{it}:7"));
    [&own, &theirs].into_iter().for_each(|tag| _ = world.sandbox.push_image(tag, "same"));
    let own = furnish(&world.sandbox, Code::Image(own), json!({}));
    let blue = deploy(&world, "Blue", json!({"FunctionName": API, "Code": {"ImageUri": theirs}})).await;
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn settings_that_only_some_functions_have_keep_the_parts_that_are_not_given() {
    let managed = |fields| json!({"LambdaManagedInstancesCapacityProviderConfig": fields});
    let pool = "arn:aws:lambda:us-east-1:123456789012:capacity-provider:pool";
    let key = "arn:aws:kms:us-east-1:123456789012:key/1";
    let (world, own) = world_with(
        Code::Zip(zip("own")),
        json!({
            "DurableConfig": {"ExecutionTimeout": 60, "RetentionPeriodInDays": 7},
            "CapacityProviderConfig": managed(json!({"CapacityProviderArn": pool, "PerExecutionEnvironmentMaxConcurrency": 4})),
        }),
    );
    let capacity = managed(json!({"CapacityProviderArn": pool, "PerExecutionEnvironmentMaxConcurrency": 8}));
    let blue = deploy(
        &world,
        "Blue",
        json!({
            "FunctionName": API, "Code": {"FromLatest": true, "SourceKMSKeyArn": key},
            "DurableConfig": {"ExecutionTimeout": 90}, "CapacityProviderConfig": capacity,
        }),
    )
    .await;
    let settings = published(&world, &blue).settings;
    assert_eq!(settings["DurableConfig"], json!({"ExecutionTimeout": 90, "RetentionPeriodInDays": 7}));
    assert_eq!((&settings["CapacityProviderConfig"], &settings["SourceKMSKeyArn"]), (&capacity, &json!(key)));
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn a_description_is_published_as_written_with_the_mark_after_it() {
    for (given, start) in [("  indented ", "  indented  [cfnkit:"), (" ", "  [cfnkit:"), ("", "[cfnkit:")] {
        let (world, _) = world();
        let blue = deploy(&world, "Blue", with(from_latest(), "Description", given)).await;
        let description = published(&world, &blue).settings["Description"].clone();
        assert!(description.as_str().unwrap().starts_with(start), "{description}");
    }
}
