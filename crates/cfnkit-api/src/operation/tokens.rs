//! Idempotency tokens.

use sha2::{Digest, Sha256};

use crate::{Operation, Shape};

/// Tokens that AWS documents as making a call idempotent, and that the models do not mark.
const UNMARKED: &[(&str, &str)] = &[
    ("acm-pca:CreateCertificateAuthority", "IdempotencyToken"),
    ("acm-pca:IssueCertificate", "IdempotencyToken"),
    ("acm:PutAccountConfiguration", "IdempotencyToken"),
    ("acm:RequestCertificate", "IdempotencyToken"),
    ("codebuild:RetryBuild", "idempotencyToken"),
    ("codebuild:RetryBuildBatch", "idempotencyToken"),
    ("codebuild:StartBuild", "idempotencyToken"),
    ("codebuild:StartBuildBatch", "idempotencyToken"),
    ("ec2:CreateCapacityReservation", "ClientToken"),
    ("ec2:CreateEgressOnlyInternetGateway", "ClientToken"),
    ("ec2:CreateFlowLogs", "ClientToken"),
    ("ec2:CreateVpcEndpoint", "ClientToken"),
    ("ec2:CreateVpcEndpointServiceConfiguration", "ClientToken"),
    ("ec2:ImportImage", "ClientToken"),
    ("ec2:ImportSnapshot", "ClientToken"),
    ("ecs:CreateService", "clientToken"),
    ("ecs:CreateTaskSet", "clientToken"),
    ("ssm:StartAutomationExecution", "ClientToken"),
];

pub(super) fn member(operation: &Operation) -> Option<Shape<'_>> {
    let input = operation.input();
    input.members().find(|member| member.usage.idempotency_token).or_else(|| {
        let call = Some((operation.service(), operation.name()));
        input.member(UNMARKED.iter().find(|(listed, _)| listed.split_once(':') == call)?.1)
    })
}

/// The SDKs send a version 4 UUID, so every marked token takes one. ACM's takes only 32 letters and digits.
pub(super) fn token(member: Shape, seed: &str) -> String {
    let hex = hex::encode(&Sha256::digest(seed)[..16]);
    if member.definition.max.is_some_and(|max| max < 36.0) {
        return hex;
    }
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_unmarked_token_exists() {
        let models = crate::Models::of_this_checkout();
        for (call, member) in super::UNMARKED {
            assert_eq!(models.operation(call).unwrap().idempotency_token(), Some(*member), "{call}");
        }
    }
}
