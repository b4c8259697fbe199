Type: Custom::SharedValueImport
Valid: {Name: network/cidr, Default: 10.0.0.0/8}
Changed: {Name: network/cidr, Default: 10.0.0.0/16}
Replacing: {Name: network/cidr, Region: eu-west-1, Default: 10.0.0.0/8}
Invalid: {Name: network/cidr, Region: Ireland}
