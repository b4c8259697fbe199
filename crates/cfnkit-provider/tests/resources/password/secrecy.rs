//! Where a password may appear.

use cfnkit_testing::{Environment, Event, Function, STATE_BUCKET, Sandbox};

use super::*;
use crate::PROVIDER;

#[tokio::test]
async fn a_password_is_in_no_log_reason_id_or_state_and_in_data_only_on_request() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve().await.unwrap();
    let environment = Environment::sandbox(server.url()).set("CFNKIT_ALLOW_RETURN_VALUE", "true");
    let provider = Function::new(PROVIDER, environment.set("AWS_LAMBDA_LOG_LEVEL", "trace")).unwrap();
    let db = sandbox.resource("app", "Db", "Custom::GenPasswd");
    let password = || sandbox.parameter(REGION, NAME).unwrap().value;

    let mut seen = String::new();
    let mut send = async |event: Event| {
        let invocation = provider.invoke(event.payload()).await.unwrap();
        let reply = event.reply().unwrap();
        seen += &format!("{invocation:?} {} {} {}", invocation.logs, reply.physical_id, reply.reason);
        let state = sandbox.objects(STATE_BUCKET);
        seen.extend(state.values().map(|object| String::from_utf8_lossy(&object.body)));
        seen.extend(sandbox.parameters().into_values().map(|parameter| parameter.description));
        reply
    };

    let plain = succeeded(send(db.create(salted("1"))).await);
    let (id, first) = (&plain.physical_id, password());
    let arn = format!("arn:aws:ssm:us-east-1:123456789012:parameter{NAME}");
    assert_eq!(Value::from(plain.data.clone()), json!({"Name": NAME, "Arn": arn, "Version": "1"}));

    let revealing = with(salted("2"), "ReturnValue", true);
    let revealed = succeeded(send(db.update(id, salted("1"), revealing.clone())).await);
    let second = password();
    assert_eq!((&revealed.data["Value"], revealed.no_echo), (&json!(second), true));

    sandbox.inject(
        Fault::error(400, "ValidationException", &format!("Value '{first}' is bad")).on(PutParameter),
    );
    failed(send(db.update(id, revealing.clone(), salted("1"))).await, &["Value '****' is bad"]);

    assert!(
        seen.contains("Custom::GenPasswd") && !seen.contains(&first) && !seen.contains(&second),
        "{seen}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_direct_caller_gets_only_the_reference() {
    let world = world();
    let mut call =
        json!({"ResourceType": "Custom::GenPasswd", "Owner": "db", "ResourceProperties": salted("1")});
    call["tf"] = json!({"action": "create"});
    let result = world.invoke(&call).await.unwrap();
    assert_eq!(result["Data"]["Name"], NAME);
    assert!(!result.to_string().contains(&stored(&world).value));
}

#[tokio::test]
async fn once_values_are_forbidden_a_rollback_succeeds_and_reveals_nothing() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve().await.unwrap();
    let send = async |is_allowed: &str, event: Event| {
        let environment = Environment::sandbox(server.url()).set("CFNKIT_ALLOW_RETURN_VALUE", is_allowed);
        Function::new(PROVIDER, environment).unwrap().invoke(event.payload()).await.unwrap();
        event.reply().unwrap()
    };
    let db = sandbox.resource("app", "Db", "Custom::GenPasswd");
    let [old, new] = ["1", "2"].map(|salt| with(salted(salt), "ReturnValue", true));
    let mut created = succeeded(send("true", db.create(old.clone())).await);
    let id = &created.physical_id;

    failed(send("false", db.update(id, old.clone(), new.clone())).await, &["AllowReturnValue"]);
    let rollback = succeeded(send("false", db.update(id, new, old)).await);
    created.data.remove("Value").unwrap();
    assert_eq!(rollback.data, created.data);
}
