//! The recipes for `Custom::ApiLookup`, which run under the provider stack's role for lookups.

use cfnkit_e2e::{Emulator, Ministack};
use serde_json::json;

use super::{Recipe, account, hosted_zone, records, text};

#[test]
fn a_vpc_and_its_subnets_are_found_by_tag() {
    let aws = account();
    let create = |kind: &str, options: &str, tag: &str, id: &str| {
        let tags = format!("--tag-specifications ResourceType={kind},Tags=[{{{tag}}}]");
        text(&aws, &format!("ec2 create-{kind} {options} {tags} --query {id}"))
    };
    let vpc =
        |name| create("vpc", "--cidr-block 10.0.0.0/16", &format!("Key=Name,Value={name}"), "Vpc.VpcId");
    let subnet = |vpc: &str, number: u8, tier| {
        let options = format!("--vpc-id {vpc} --cidr-block 10.0.{number}.0/24");
        create("subnet", &options, &format!("Key=Tier,Value={tier}"), "Subnet.SubnetId")
    };
    let vpcs_with_group = || {
        let query = "SecurityGroups[?starts_with(GroupName,'network')].VpcId";
        aws.cli_line(&format!("ec2 describe-security-groups --query {query}"))
    };
    let (blue, green) = (vpc("blue"), vpc("green"));
    let mut private = [subnet(&blue, 1, "private"), subnet(&blue, 2, "private")];
    private.sort();
    subnet(&blue, 3, "public");
    let green_subnet = subnet(&green, 1, "private");
    let mut recipe = Recipe::new(&aws, "vpc-by-tag", "network");

    recipe.deploy(&["VpcName=blue"]);
    assert_eq!((vpcs_with_group(), recipe.stack.output("SubnetIds")), (json!([blue]), private.join(",")));

    // The rollback gives the earlier answer, although the name is now ambiguous.
    vpc("blue");
    recipe.roll_back(&["VpcName=green"]);
    assert_eq!(vpcs_with_group(), json!([blue]));

    recipe.deploy(&["VpcName=green"]);
    assert_eq!((vpcs_with_group(), recipe.stack.output("SubnetIds")), (json!([green]), green_subnet));

    let reason = recipe.fail_to_deploy(&["VpcName=blue"], "Network");
    assert!(reason.contains("one(") && reason.contains('2'), "{reason}");

    recipe.stack.delete();
    assert_eq!(vpcs_with_group(), json!([]));
}

/// ministack's images have no creation date, so these are moto's.
#[test]
fn the_newest_image_stays_until_it_is_refreshed() {
    let moto = Emulator::moto();
    let aws = Ministack::beside(&moto);
    aws.install_provider();
    let register = |name| {
        // The pause gives each image its own creation date.
        std::thread::sleep(std::time::Duration::from_secs(1));
        text(&moto, &format!("ec2 register-image --name {name} --query ImageId"))
    };
    let [_, newest, _] = ["web-c", "web-b", "worker"].map(register);
    let mut recipe = Recipe::new(&aws, "newest-image", "image");

    recipe.deploy(&["NamePattern=web-*"]);
    assert_eq!(recipe.stack.output("ImageId"), newest);

    let newer = register("web-a");
    recipe.roll_back(&["Refresh=1"]);
    recipe.add_a_queue();
    assert_eq!(recipe.stack.output("ImageId"), newest);

    recipe.deploy(&["Refresh=2"]);
    assert_eq!(recipe.stack.output("ImageId"), newer);
    recipe.stack.delete();
}

#[test]
fn a_hosted_zone_is_found_by_its_exact_name() {
    let aws = account();
    let private = " --hosted-zone-config PrivateZone=true --vpc VPCRegion=us-east-1,VPCId=vpc-00000001";
    hosted_zone(&aws, "one.example", private);
    let zones = ["one.example", "two.example"].map(|name| hosted_zone(&aws, name, ""));
    let addresses = || json!(zones.each_ref().map(|zone| records(&aws, zone, "A")));
    let mut recipe = Recipe::new(&aws, "hosted-zone", "zone");

    recipe.deploy(&["Domain=one.example"]);
    assert_eq!(addresses(), json!([[["www.one.example.", "192.0.2.1"]], []]));

    let in_second_zone = json!([[], [["www.two.example.", "192.0.2.1"]]]);
    recipe.deploy(&["Domain=two.example"]);
    assert_eq!(addresses(), in_second_zone);

    recipe.roll_back(&["Domain=one.example"]);
    assert_eq!(addresses(), in_second_zone);

    recipe.stack.delete();
    assert_eq!(addresses(), json!([[], []]));
}
