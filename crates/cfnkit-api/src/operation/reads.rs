//! Which operations only read. Few models mark them, so an operation's verb counts too.

use crate::Operation;

const READ_VERBS: &[&str] = &[
    "Check", "Count", "Describe", "Estimate", "Filter", "Get", "Head", "List", "Lookup", "Query", "Scan",
    "Search", "Select", "Simulate",
];
/// Some models mark operations with these verbs as `readonly`, although they change something.
const WRITE_VERBS: &[&str] = &["Start", "Stop"];

/// These sound like reads, but issue credentials, send a message or change something.
const NOT_READS: &[&str] = &[
    "bedrock-agentcore:GetResourceOauth2Token",
    "bedrock-agentcore:GetResourcePaymentToken",
    "bedrock-agentcore:GetWorkloadAccessToken",
    "codeartifact:GetAuthorizationToken",
    "cognito-identity:GetCredentialsForIdentity",
    "cognito-identity:GetId",
    "cognito-identity:GetOpenIdToken",
    "cognito-identity:GetOpenIdTokenForDeveloperIdentity",
    "cognito-idp:GetClientToken",
    "cognito-idp:GetTokensFromRefreshToken",
    "cognito-idp:GetUserAttributeVerificationCode",
    "connect:GetFederationToken",
    "datazone:GetEnvironmentCredentials",
    "ecr-public:GetAuthorizationToken",
    "ecr:GetAuthorizationToken",
    "emr-containers:GetManagedEndpointSessionCredentials",
    "emr:GetClusterSessionCredentials",
    "finspace-data:GetProgrammaticAccessCredentials",
    "gamelift:GetComputeAccess",
    "gamelift:GetComputeAuthToken",
    "gamelift:GetInstanceAccess",
    "lakeformation:GetTemporaryDataLocationCredentials",
    "lakeformation:GetTemporaryGluePartitionCredentials",
    "lakeformation:GetTemporaryGlueTableCredentials",
    "license-manager:CheckInLicense",
    "license-manager:GetAccessToken",
    "lightsail:GetInstanceAccessDetails",
    "redshift-serverless:GetCredentials",
    "redshift:GetClusterCredentials",
    "redshift:GetClusterCredentialsWithIAM",
    "s3control:GetDataAccess",
    "ssm:GetAccessToken",
    "sso:GetRoleCredentials",
    "stepfunctions:GetActivityTask",
    "sts:GetDelegatedAccessToken",
    "sts:GetFederationToken",
    "sts:GetSessionToken",
    "sts:GetWebIdentityToken",
];

pub(super) fn is_read(operation: &Operation) -> bool {
    let name = operation.name();
    let name = name.strip_prefix("Batch").or(name.strip_prefix("Admin")).unwrap_or(name);
    // `Checkout` does not have the verb `Check`.
    let has_verb =
        |verb: &&str| name.strip_prefix(verb).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    (operation.definition.readonly || READ_VERBS.iter().any(has_verb))
        && !WRITE_VERBS.iter().any(has_verb)
        && !NOT_READS.contains(&operation.to_string().as_str())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_listed_exception_exists() {
        let models = crate::Models::of_this_checkout();
        for call in super::NOT_READS {
            assert!(!models.operation(call).unwrap().is_read(), "{call}");
        }
    }
}
