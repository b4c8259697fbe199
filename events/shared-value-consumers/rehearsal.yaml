Type: Custom::SharedValueConsumers
Valid: {Name: network/cidr}
Changed: {Name: network/cidr, Regions: [eu-west-1]}
Invalid: {Name: /cfnkit/shared/network/cidr}
