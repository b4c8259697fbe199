Type: Custom::Lookup
Valid: { TypeName: "AWS::EC2::VPC", Identifier: vpc-0123456789abcdef0, Select: { Cidr: CidrBlock } }
Changed: { TypeName: "AWS::EC2::VPC", Identifier: vpc-0123456789abcdef0, Select: { Dns: EnableDnsSupport } }
Invalid: { TypeName: "AWS::EC2::VPC", Identifier: vpc-0123456789abcdef0, Select: { Cidr: NoSuchProperty } }
