Type: Custom::Preflight
Valid: { Quotas: { Vpcs: 1 } }
Changed: { Quotas: { Vpcs: 2 }, InstanceTypes: [t3.micro] }
Invalid: { Quotas: { Vpcs: 50 } }
