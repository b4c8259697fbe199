//! Resources that would wait for each other.

use cfnkit_template::read;
use cfnkit_types::LANGUAGE;

use crate::{assert_refused, generated, plain, try_expand};

#[test]
fn a_call_cannot_wait_for_a_resource_that_needs_it() {
    let own = "Resources: {Q: {Type: T, Properties: {Name: {Kit::Lower: !GetAtt Q.Arn}}}}";
    assert_refused(own, "Resources.Q.Properties.Name.Kit::Lower: This call waits for a resource");
    assert!(LANGUAGE.expand_without_values(read(own).unwrap()).is_err());
    let pair = "Resources: {A: {Type: T, Properties: {N: {Kit::Trim: !Ref B}}}, B: {Type: T, DependsOn: A}}";
    assert_refused(pair, ": Kit::Trim -> B -> A -> Kit::Trim.");
    assert_eq!(generated(&plain(&pair.replace("DependsOn: A", "DependsOn: B"))).len(), 1);

    let function = |property: &str| {
        let properties = format!("{{{property}: {{X: {{Kit::Lower: !Ref F}}}}}}");
        format!("Resources: {{F: {{Type: AWS::Serverless::Function, Properties: {properties}}}}}")
    };
    for setting in ["Environment", "VpcConfig"] {
        assert_refused(&function(setting), "Kit::Lower -> F -> Kit::Lower");
    }
    assert_eq!(generated(&plain(&function("Events"))).len(), 1);
}

/// Each `A…` reads its own `B…`, and each `B…` reads a call on the resource `read_by_call`.
fn looped(collection: &str, read_by_call: &str) -> String {
    format!(
        "
Parameters: {{Names: {{Type: CommaDelimitedList}}}}
Variables: {{V: {{Kit::Lower: !Ref {read_by_call}}}}}
Resources:
  Fn::ForEach::Outer:
    - I
    - {collection}
    - A&{{I}}: {{Type: T, Properties: {{N: !GetAtt [!Sub 'B&{{I}}1', Arn]}}}}
      C&{{I}}: {{Type: T}}
      Fn::ForEach::Inner: [J, [1], {{'B&{{I}}${{J}}': {{Type: T, Properties: {{N: !Ref V}}}}}}]"
    )
}

#[test]
fn a_cycle_is_followed_through_each_turn_of_a_loop() {
    let cycle = "Kit::Lower -> Ayz -> Byz1 -> Kit::Lower";
    assert_refused(&looped("[x, y-z]", "Ayz"), cycle);
    assert!(try_expand(&looped("!Ref Names", "Ayz"), &[("Names", "x,y-z")]).unwrap_err().contains(cycle));
    assert_eq!(generated(&plain(&looped("[x, y-z]", "Cyz"))).len(), 1);
}

#[test]
fn a_loops_item_names_a_resource_only_where_a_name_belongs() {
    let source = |value: &str| {
        let each = format!("[I, [Db], {{'Alarm${{I}}': {{Type: T, Properties: {{N: {value}}}}}}}]");
        format!("Resources: {{Db: {{Type: T, Name: {{Kit::Lower: !Ref AlarmDb}}}}, Fn::ForEach::L: {each}}}")
    };
    for text in ["!Ref I", "!Sub '${I}'"] {
        assert_eq!(generated(&plain(&source(text))).len(), 1);
    }
    for reference in ["{Ref: !Ref I}", "!GetAtt [!Ref I, Arn]"] {
        assert_refused(&source(reference), "Kit::Lower -> AlarmDb -> Db -> Kit::Lower");
    }
}

#[test]
fn loops_that_multiply_without_end_are_left_to_cloudformation() {
    let nest = |body, n| format!("{{Fn::ForEach::L: [I{n}, [a, b, c, d], {body}]}}");
    let loops = (0..40).fold("{Q: {Type: T}}".to_owned(), nest);
    let source = format!("{{Resources: {loops}, Outputs: {{A: {{Value: {{Kit::Uuid: }}}}}}}}");
    assert_eq!(generated(&plain(&source)).len(), 1);
}

#[test]
fn a_cycle_is_followed_through_the_globals_that_apply() {
    let source = |function: &str| {
        format!(
            "Globals: {{Function: {{Environment: {{Variables: {{A: {{Kit::Lower: !Ref F}}}}}}}}}}\n\
             Resources: {{F: {{Type: AWS::Serverless::Function, {function}}}}}"
        )
    };
    assert_refused(
        &source("Properties: {Environment: {Variables: {B: b}}}"),
        "Kit::Lower -> F -> Kit::Lower",
    );
    for function in ["Properties: {Environment: {Variables: {A: a}}}", "IgnoreGlobals: [Environment]"] {
        assert_eq!(generated(&plain(&source(function))).len(), 1);
    }
}
