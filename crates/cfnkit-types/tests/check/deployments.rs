use crate::{NONE, found, found_in, only, source};

const TAGGED: &str = "Tags: {'cfnkit:deployments': enabled}";

fn sam(properties: &str) -> String {
    format!("Api: {{Type: AWS::Serverless::Function, Properties: {{{properties}}}}}")
}

fn deployment(id: &str, attributes: &str, properties: &str) -> String {
    let own = "TOKEN, FunctionName: !Ref Api, Code: {FromLatest: true}";
    format!("{id}: {{Type: Custom::LambdaDeployment, {attributes} Properties: {{{own}, {properties}}}}}")
}

fn with_blue(resources: &[&str]) -> Vec<String> {
    found(&[resources, &[&deployment("Blue", "", "")]].concat())
}

#[test]
fn a_function_needs_the_tag_in_its_own_notation() {
    let native = |tags| format!("Api: {{Type: AWS::Lambda::Function, Properties: {{Tags: {tags}}}}}");
    for function in
        [sam(""), sam("Tags: {'cfnkit:deployments': 'true'}"), native("[{Key: team, Value: enabled}]")]
    {
        assert_eq!(with_blue(&[&function]), ["tag Api"], "{function}");
    }
    for function in [
        sam(TAGGED),
        sam("Tags: {'cfnkit:deployments': !Ref Given}"),
        native("[{Key: 'cfnkit:deployments', Value: enabled}]"),
        native("[!If [Prod, {Key: 'cfnkit:deployments', Value: enabled}, !Ref AWS::NoValue]]"),
        native("{Fn::Transform: {Name: AWS::Include}}"),
    ] {
        assert_eq!(with_blue(&[&function]), NONE, "{function}");
    }
    assert_eq!(found(&[&deployment("Blue", "", "").replace("!Ref Api", "elsewhere")]), NONE);
}

#[test]
fn globals_apply_unless_they_are_ignored() {
    let check = |function: &str, globals| {
        found_in(&format!(
            "{}Globals: {{Function: {{{globals}}}}}",
            source(&[function, &deployment("Blue", "", "")])
        ))
    };
    assert_eq!(check(&sam("Tags: {team: a}"), TAGGED), NONE);
    assert_eq!(check("Api: {Type: AWS::Serverless::Function, IgnoreGlobals: [Tags]}", TAGGED), ["tag Api"]);
    assert_eq!(
        check(&sam(TAGGED), "AutoPublishAlias: live"),
        ["other-publisher Globals.Function.AutoPublishAlias"]
    );
}

#[test]
fn another_publisher_must_be_ordered() {
    let auto = sam(&format!("{TAGGED}, AutoPublishAlias: live, Events: {{Get: {{Type: Api}}}}"));
    assert_eq!(with_blue(&[&auto]), ["other-publisher Api.Properties.AutoPublishAlias"]);
    assert_eq!(found(&[&auto, &deployment("Blue", "DependsOn: ApiAliaslive,", "")]), NONE);

    let version = |attributes| {
        format!(
            "V: {{Type: AWS::Lambda::Version, {attributes} Properties: {{FunctionName: !GetAtt Api.Arn}}}}"
        )
    };
    let api = sam(TAGGED);
    assert_eq!(with_blue(&[&api, &version("")]), ["other-publisher V"]);
    assert_eq!(with_blue(&[&api, &version("DependsOn: Blue,")]), NONE);
    assert_eq!(found(&[&api, &version(""), &deployment("Blue", "DependsOn: V,", "")]), NONE);
    assert_eq!(
        found(&[&api, &version("Condition: Dev,"), &deployment("Blue", "Condition: Prod,", "")]),
        NONE
    );
    assert_eq!(
        with_blue(&[&api, &version("DependsOn: Blue,"), &deployment("Green", "", "")]),
        ["other-publisher V"]
    );
}

#[test]
fn an_event_on_the_function_itself_needs_consent() {
    let api = sam(&format!(
        "{TAGGED}, Events: {{Get: {{Type: Api}}, Off: {{Type: SQS, Properties: {{Enabled: false}}}}}}"
    ));
    assert_eq!(with_blue(&[&api]), ["latest-traffic Api.Properties.Events.Get"]);
    assert_eq!(found(&[&api, &deployment("Blue", "", "AllowLatestTraffic: true")]), NONE);
}

#[test]
fn a_native_trigger_must_name_an_alias_or_a_version() {
    let live = "Live: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref Api, FunctionVersion: !GetAtt Blue.Version}}";
    for (kind, properties, reaches_latest) in [
        ("Permission", "Action: 'lambda:InvokeFunction', FunctionName: !GetAtt Api.Arn", true),
        ("EventSourceMapping", "FunctionName: !Sub '${Api}:$LATEST'", true),
        ("Alias", "FunctionName: !Ref Api, FunctionVersion: $LATEST", true),
        ("Permission", "Action: 'lambda:GetFunction', FunctionName: !Ref Api", false),
        ("Permission", "Action: 'lambda:InvokeFunction', FunctionName: !Ref Blue", false),
        ("EventSourceMapping", "FunctionName: !Ref Live", false),
        ("EventSourceMapping", "FunctionName: !Join [':', [!GetAtt Api.Arn, live]]", false),
        ("EventSourceMapping", "FunctionName: !Ref Api, Enabled: false", false),
    ] {
        let trigger = format!("T: {{Type: AWS::Lambda::{kind}, Properties: {{{properties}}}}}");
        let expected = &["latest-traffic T.Properties.FunctionName"][..usize::from(reaches_latest)];
        assert_eq!(with_blue(&[&sam(TAGGED), live, &trigger]), expected, "{trigger}");
    }
}

#[test]
fn a_weighted_pair_must_share_its_dead_letter_queue() {
    let live = "Live: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref Api, FunctionVersion: !GetAtt Blue.Version, \
                RoutingConfig: {AdditionalVersionWeights: [{FunctionVersion: !GetAtt Green.Version}]}}}";
    let to = |name, target: &str| {
        if target.is_empty() { String::new() } else { format!("{name}: {{TargetArn: {target}}}") }
    };
    for (own, blue, green, differs) in [
        ("", "!GetAtt A.Arn", "!GetAtt B.Arn", true),
        ("", "", "!GetAtt B.Arn", true),
        ("!GetAtt A.Arn", "", "''", true),
        ("", "!Sub 'arn:${AWS::Region}:a'", "!Sub 'arn:${AWS::Region}:b'", true),
        ("", "", "", false),
        ("!GetAtt A.Arn", "", "!Sub '${A.Arn}'", false),
        ("", "!GetAtt A.Arn", "!Ref Given", false),
        ("", "!If [Prod, !GetAtt A.Arn, '']", "!If [NotProd, '', !GetAtt A.Arn]", false),
    ] {
        let found = found(&[
            "A: {Type: AWS::SQS::Queue}",
            "B: {Type: AWS::SQS::Queue}",
            &sam(&format!("{TAGGED}, {}", to("DeadLetterQueue", own))),
            &deployment("Blue", "", &to("DeadLetterConfig", blue)),
            &deployment("Green", "", &format!("Timeout: 9, {}", to("DeadLetterConfig", green))),
            live,
        ]);
        let expected = &["dead-letter-queue Live.Properties.RoutingConfig"][..usize::from(differs)];
        assert_eq!(found, expected, "{own}, {blue}, {green}");
    }
}

#[test]
fn nothing_uploads_a_local_path() {
    let with = |code| deployment("Blue", "", "").replace("{FromLatest: true}", code);
    assert_eq!(found(&[&sam(TAGGED), &with("./src")]), ["local-code Blue.Properties.Code"]);
    assert!(only(&[&sam(TAGGED), &with("./src")]).0.contains("give S3Bucket and S3Key"));
    assert_eq!(
        found(&[&sam(TAGGED), &with("{ZipFile: dist/app.zip}")]),
        ["local-code Blue.Properties.Code.ZipFile"]
    );
    assert_eq!(found(&[&sam(TAGGED), &with("{ZipFile: 'import app # app.py'}")]), NONE);
}
