use super::*;

#[tokio::test(start_paused = true)]
async fn each_setting_survives_omission_and_has_its_reset() {
    let vpc = json!({"SubnetIds": ["s"], "SecurityGroupIds": ["g"], "Ipv6AllowedForDualStack": true});
    let no_vpc = json!({"SubnetIds": [], "SecurityGroupIds": [], "Ipv6AllowedForDualStack": false});
    let cases = [
        ("Environment", json!({"Variables": {"EMPTY": ""}}), json!({"Variables": {}})),
        ("Layers", json!([LAYER]), json!([])),
        ("VpcConfig", vpc, no_vpc),
        ("DeadLetterConfig", json!({"TargetArn": "arn:queue"}), json!({"TargetArn": ""})),
        ("KMSKeyArn", json!("arn:key"), json!("")),
        ("Description", json!("text"), json!("")),
        ("FileSystemConfigs", json!([{"Arn": "arn:efs", "LocalMountPath": "/mnt/a"}]), json!([])),
        ("TracingConfig", json!({"Mode": "Active"}), json!({"Mode": "PassThrough"})),
        ("SnapStart", json!({"ApplyOn": "PublishedVersions"}), json!({"ApplyOn": "None"})),
        ("EphemeralStorage", json!({"Size": 10_240}), json!({"Size": 512})),
        ("MemorySize", json!(256), json!(128)),
        ("Timeout", json!(1800), json!(3)),
        ("AcceleratorConfig", json!({"Newer": "field"}), json!({})),
    ];
    let sandbox = sandbox();
    let original = sandbox.latest("f");
    for (field, value, reset) in cases {
        update(&sandbox, "configuration", json!({field: value})).await;
        update(&sandbox, "configuration", json!({"Environment": {}})).await;
        assert_eq!(sandbox.latest("f").settings[field], value);
        update(&sandbox, "configuration", json!({field: reset})).await;
        assert_eq!(sandbox.latest("f"), original);
    }
    assert_eq!(configuration(&sandbox, "f").await["VpcConfig"]["VpcId"], "");
}

#[tokio::test(start_paused = true)]
async fn reads_have_their_own_shapes_and_defaults() {
    let sandbox = sandbox();
    update(&sandbox, "configuration", json!({"Layers": [LAYER], "LoggingConfig": {"LogFormat": "JSON"}}))
        .await;
    let read = configuration(&sandbox, "f").await;
    assert_eq!(read["Layers"][0]["Arn"], LAYER);
    assert_eq!(read["SnapStart"], json!({"ApplyOn": "None", "OptimizationStatus": "Off"}));
    assert_eq!(
        read["LoggingConfig"],
        json!({"LogFormat": "JSON", "ApplicationLogLevel": "INFO", "SystemLogLevel": "INFO", "LogGroup": "/aws/lambda/f"})
    );
    update(&sandbox, "configuration", json!({"LoggingConfig": {"LogGroup": "mine"}})).await;
    update(&sandbox, "configuration", json!({"LoggingConfig": {"LogFormat": "Text"}})).await;
    assert_eq!(
        configuration(&sandbox, "f").await["LoggingConfig"],
        json!({"LogFormat": "Text", "LogGroup": "mine"})
    );
}

#[tokio::test]
async fn variables_that_cannot_be_decrypted_read_as_an_error() {
    let sandbox = sandbox();
    add_version(&sandbox, json!({"Environment": {"Variables": {"KEY": "secret"}}}));
    assert_eq!(configuration(&sandbox, "f").await["Environment"]["Variables"]["KEY"], "secret");
    sandbox.hide_environment("f", true);
    let hidden = configuration(&sandbox, "f").await["Environment"].take();
    assert_eq!(
        (hidden.get("Variables"), &hidden["Error"]["ErrorCode"]),
        (None, &json!("AccessDeniedException"))
    );
}

#[tokio::test(start_paused = true)]
async fn bad_settings_are_refused_and_start_no_update() {
    let variable = |name: &str, value: &str| json!({"Environment": {"Variables": {name: value}}});
    let snap_start =
        json!({"SnapStart": {"ApplyOn": "PublishedVersions"}, "EphemeralStorage": {"Size": 513}});
    let cases = [
        (variable("KEY", &"s".repeat(4087)), r#"4KB limit. String measured: {"KEY":"sss"#),
        (variable("AWS_REGION", "x"), "reserved keys"),
        (variable("A", "x"), "regular expression"),
        (json!({"Layers": vec![LAYER; 6]}), "more than 5 layers"),
        (json!({"Layers": [format!("{LAYER}0")]}), "tools:10 does not exist"),
        (json!({"Timeout": 1801}), "between 1 and 1800"),
        (json!({"MemorySize": 127}), "between 128"),
        (json!({"Description": "d".repeat(257)}), "equal to 256"),
        (json!({"Handler": ""}), "not be empty"),
        (json!({"ImageConfig": {"Command": ["run"]}}), "PackageType is Zip"),
        (json!({"DurableConfig": {"ExecutionTimeout": 60}}), "cannot be added"),
        (json!({"VpcConfig": {"SubnetIds": ["s"]}}), "must coexist"),
        (json!({"LoggingConfig": {"SystemLogLevel": "WARN"}}), "LogLevel is not supported"),
        (snap_start, "SnapStart is not supported"),
    ];
    let sandbox = sandbox();
    let before = configuration(&sandbox, "f").await;
    for (input, text) in cases {
        let response = call(&sandbox, "PUT f/configuration", input).await;
        assert!(response.status() == 400 && response.body().replace('\\', "").contains(text), "{response:?}");
        assert_eq!(configuration(&sandbox, "f").await, before);
    }
    update(&sandbox, "configuration", variable("KEY", &"s".repeat(4086))).await;
}

#[tokio::test(start_paused = true)]
async fn a_deleted_layer_stays_on_the_function_but_cannot_be_written_back() {
    let sandbox = sandbox();
    update(&sandbox, "configuration", json!({"Layers": [LAYER]})).await;
    sandbox.delete_layer(LAYER);
    update(&sandbox, "configuration", json!({"Timeout": 9})).await;
    assert_eq!(sandbox.latest("f").settings["Layers"], json!([LAYER]));
    assert_invalid(call(&sandbox, "PUT f/configuration", json!({"Layers": [LAYER]})).await, "does not exist");
}
